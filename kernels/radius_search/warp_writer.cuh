// Writes a warp's rows in whole sectors.
//
// Half a sector is as much as one lane can store at once, and the L2 then reads the other half from
// memory. So a lane gathers its indices in shared memory, and four lanes store them together.
#pragma once

#include <cstdint>

#include "rows.cuh"

namespace assay::radius_search {

class WarpWriter {
 public:
  static constexpr int kSlots = 16;  // that leave together; a lane may add as many before `settle`
  static constexpr int kVectors = kSlots / 4;
  using Stage = int4[2 * kVectors + 1];  // the odd vector spreads the lanes over the banks

  __device__ WarpWriter(Stage& stage, std::int32_t* indices, std::int64_t begin,
                        std::int64_t /*end*/)
      : stage_(&stage),
        first_(static_cast<int>(begin % kSlots)),
        next_(&stage->x + first_),
        target_(indices + begin - first_) {}

  __device__ void add(int point) { *next_++ = point; }

  // The whole warp calls it, and the two below. `indices` are those of 32 points, in shared memory.
  __device__ void add_staged(const float4* indices, unsigned bits) {
#pragma unroll
    for (int half = 0; half < 2; ++half, bits >>= kSlots, indices += kVectors) {
      if (!any_lane((bits & 0xFFFFU) != 0)) continue;
#pragma unroll
      for (int k = 0; k < kVectors; ++k) {
        const float4 four = indices[k];
        if ((bits >> (4 * k) & 1U) != 0) add(__float_as_int(four.x));
        if ((bits >> (4 * k) & 2U) != 0) add(__float_as_int(four.y));
        if ((bits >> (4 * k) & 4U) != 0) add(__float_as_int(four.z));
        if ((bits >> (4 * k) & 8U) != 0) add(__float_as_int(four.w));
      }
      settle();
    }
  }

  __device__ void settle() {
    const bool full = used() >= kSlots;
    store(full, kSlots);
    if (!full) return;
#pragma unroll
    for (int k = 0; k < kVectors; ++k) {
      if (k == 0 || used() > kSlots + 4 * k) (*stage_)[k] = (*stage_)[kVectors + k];
    }
    next_ -= kSlots;
    target_ += kSlots;
    first_ = 0;
  }

  __device__ void finish() const { store(used() > first_, used()); }

 private:
  __device__ int used() const { return static_cast<int>(next_ - &(*stage_)->x); }

  // Each four neighbours store the slots up to `end` of those among them that want it.
  __device__ void store(bool wanted, int end) const {
    const unsigned wanting = __ballot_sync(kAllLanes, wanted ? 1 : 0);
    if (wanting == 0) return;
    __syncwarp();  // or a lane would read slots that their owner has not written yet
    const int lane = threadIdx.x % kWarpSize;
    const int vector = lane % kVectors;
    const int slot = 4 * vector;
    const unsigned own = (1U << end) - (1U << first_);
    unsigned owners = wanting >> (lane - vector) & 0xFU;
    do {
      const int owner = __ffs(static_cast<int>(owners)) - 1;
      std::int32_t* target = from_lane(target_, lane - vector + owner) + slot;
      const unsigned slots = __shfl_sync(kAllLanes, own, owner, kVectors) >> slot & 0xFU;
      if (owners != 0) {
        const int4 four = stage_[owner - vector][vector];
        if (slots == 0xFU) {
          __stwb(reinterpret_cast<int4*>(target), four);
        } else {
          if ((slots & 1U) != 0) target[0] = four.x;
          if ((slots & 2U) != 0) target[1] = four.y;
          if ((slots & 4U) != 0) target[2] = four.z;
          if ((slots & 8U) != 0) target[3] = four.w;
        }
      }
      owners &= owners - 1;
    } while (any_lane(owners != 0));
    __syncwarp();  // or an owner would overwrite slots that are still being read
  }

  Stage* stage_;
  int first_;  // slots before it belong to the row before
  int* next_;
  std::int32_t* target_;  // of slot 0
};

}  // namespace assay::radius_search
