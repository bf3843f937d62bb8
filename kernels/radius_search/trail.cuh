// What teams leave behind as they count, so that the fill need not search for their rows again.
//
// The rows themselves could take any amount of memory. A batch of 32 points takes 256 bytes: their
// indices, and for each lane the bits of those in its sphere.
#pragma once

#include "warp_work.cuh"

namespace assay::radius_search::grid {

struct alignas(16) Batch {
  float indices[kWarpSize];  // as the points carry them
  unsigned inside[kWarpSize];
};

// Each warp of a search has a trail of its own.
struct Trails {
  static constexpr int kMostBatches = 48;  // enough for rows of about 300 points

  __device__ static int own() { return blockIdx.x * (blockDim.x / kWarpSize) + warp_index(); }
  __device__ Batch* own_batches() const { return batches + std::int64_t{own()} * capacity; }

  int capacity;  // of each
  Batch* batches;
  int* lengths;  // 0 where there is no whole trail. Only a dense cloud sets them
};

}  // namespace assay::radius_search::grid
