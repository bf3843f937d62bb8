// A warp lasts as long as its widest sphere. So among queries that are near enough to share points,
// those of a like radius are brought together.
#include <algorithm>
#include <cub/block/block_scan.cuh>

#include "cell_sort.cuh"
#include "rows.cuh"

namespace assay::radius_search::grid {
namespace {

constexpr int kGroupThreads = 256;
constexpr int kGroupRun = 4;  // queries a thread
constexpr int kGroupTile = kGroupThreads * kGroupRun;
constexpr unsigned kGroupBlocks = 1024;  // few enough to leave at once if all radii are equal
constexpr int kGroups = 8;
constexpr float kWidestGroup = 3;  // in cells

// Sorts each tile of queries by group, and within a group leaves them nearly in their order.
__global__ void __launch_bounds__(kGroupThreads) group_by_radius(SortedCloud cloud) {
  if (cloud.survey->unequal == 0) return;
  using Scan = cub::BlockScan<int, kGroupThreads, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ Scan::TempStorage storage;
  __shared__ int starts[kGroupThreads];
  constexpr int kKeysAGroup = kGroupThreads / kGroups;
  const int thread = threadIdx.x;
  const float4* source = cloud.items + (cloud.survey->apart != 0 ? cloud.count : 0);
  const float groups_a_length = cloud.survey->cells.y.scale * (kGroups / kWidestGroup);

  for (int tile = blockIdx.x * kGroupTile; tile < cloud.queries; tile += gridDim.x * kGroupTile) {
    float4 centres[kGroupRun];
    float radii[kGroupRun];
#pragma unroll
    for (int k = 0; k < kGroupRun; ++k) {
      centres[k] = source[min(tile + k * kGroupThreads + thread, cloud.queries - 1)];
      radii[k] = cloud.spheres[index_of(centres[k])].r;
    }
    starts[thread] = 0;
    __syncthreads();  // or a thread would count where nothing is cleared yet

    int keys[kGroupRun];
    int ranks[kGroupRun];
#pragma unroll
    for (int k = 0; k < kGroupRun; ++k) {
      const int i = k * kGroupThreads + thread;
      const auto group = static_cast<int>(fminf(radii[k] * groups_a_length, kGroups - 1));
      keys[k] = group * kKeysAGroup + i * kKeysAGroup / kGroupTile;
      ranks[k] = tile + i < cloud.queries ? atomicAdd(starts + keys[k], 1) : -1;
    }
    __syncthreads();  // or the scan would read a count before all have added to it
    Scan(storage).ExclusiveSum(starts[thread], starts[thread]);
    __syncthreads();  // or a thread would take a count for a start

#pragma unroll
    for (int k = 0; k < kGroupRun; ++k) {
      if (ranks[k] < 0) break;
      const int slot = tile + starts[keys[k]] + ranks[k];
      cloud.items[cloud.count + slot] = centres[k];
      radii_of(cloud)[slot] = radii[k];
    }
    __syncthreads();  // or the starts would be cleared while they are being read
  }
}

}  // namespace

void enqueue_radius_groups(const SortedCloud& cloud, Stream stream) {
  if (cloud.queries < kLeastForGroups) return;
  const unsigned blocks = std::min(blocks_for(cloud.queries, kGroupTile), kGroupBlocks);
  group_by_radius<<<blocks, kGroupThreads, 0, stream>>>(cloud);
}

}  // namespace assay::radius_search::grid
