// One block's part of the sums of one tile. What becomes of it is left to split_k and long_k.
#pragma once

#include "plans.cuh"
#include "ring.cuh"

namespace assay::gemm {

constexpr int kLoaders = 2;  // warps, one for each operand
constexpr int kMostPartThreads = 2 * hopper::kWarpgroup + kLoaders * kWarpSize;
// Beside the barriers, and the room to align the tiles.
constexpr int kStageRoom = hopper::kMostSharedBytes - 2 * hopper::kTileAlignment;

inline cudaLaunchAttribute cluster_of(dim3 size) {
  cudaLaunchAttribute attribute{.id = cudaLaunchAttributeClusterDimension};
  attribute.val.clusterDim = {size.x, size.y, size.z};
  return attribute;
}

template <class Job>
void allow_all_stages(void (*kernel)(Job)) {
  ASSAY_CUDA(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                  kStageRoom + hopper::kTileAlignment));
}

// The grid's x has the parts of a tile, and its y and z the first and second side of the Cut.
class Parts {
 public:
  Parts(const Operands<void, void>& p, const Plan& plan);

  // Enqueues `kernel`, which calls sum(). Its shared memory has room for a tile's sums too.
  template <class Job>
  void launch(void (*kernel)(Job), const Job& job, Stream stream) const {
    cudaLaunchAttribute cluster = cluster_of(cluster_);
    // Asking for clusters of one block places the blocks worse, and costs 0.7 us at 1024^3.
    const cudaLaunchConfig_t config{
        .gridDim = grid_,
        .blockDim = (warps_ + kLoaders) * kWarpSize,
        .dynamicSmemBytes = hopper::kTileAlignment + stages_ * stage_bytes_,
        .stream = stream,
        .attrs = &cluster,
        .numAttrs = cluster_.x * cluster_.y > 1 ? 1U : 0U};
    ASSAY_CUDA(cudaLaunchKernelEx(&config, kernel, job));
  }

  // Of this block's tile, in the tall operand (0) or the wide one (1).
  __device__ int first_row(int operand) const {
    const Feed& feed = feeds_[operand];
    return min(static_cast<int>(feed.is_on_y ? blockIdx.y : blockIdx.z) * feed.rows,
               feed.last_start);
  }

  // All threads call it. Those that multiply go on to finish(sums), each with kWidth / 2.
  template <class In, int kWidth, class Finish>
  __device__ void sum(Finish finish) const {
    __shared__ hopper::Barriers barriers;
    const int warp = warp_index();
    const int sharers = cluster_.y;
    const int operand = warp - warps_;
    if (operand >= 0 && hopper::is_elected()) hopper::prefetch(maps_[operand]);
    barriers.set_up(kLoaders, sharers * warps_);
    const std::uint32_t tall = shared_address(hopper::aligned_shared_memory());
    const hopper::Ring ring{stages_, stage_bytes_,
                            tall + warp / 4 * hopper::kGroupRows * hopper::kRowBytes,
                            tall + feeds_[1].offset, barriers.filled};
    const int steps = steps_ + (blockIdx.x < longer_ ? 1 : 0);
    // Or a barrier could be used before it is set up.
    sharers > 1 ? hopper::await_cluster() : __syncthreads();
    if (operand >= 0) {
      if (hopper::is_elected()) load(operand, tall, barriers, steps);
      return;
    }

    float sums[kWidth / 2] = {};
    hopper::Cursor at;
    const int lane = threadIdx.x % kWarpSize;
    const int sharer = sharers > 1 ? lane : hopper::cluster_rank();
    // A later arrival could find that the other block has ended.
    int refills = lane < sharers ? steps - stages_ : 0;
    hopper::sum_stages<In, kWidth>(ring, steps, at, sums, [&](int stage) {
      if (refills-- > 0) barriers.emptied[stage].arrive_in(sharer);
    });
    finish(sums);
  }

 private:
  struct Feed {
    int rows;  // of a tile
    int last_start;
    int bytes;        // that a stage gets. The sums of the tile's other rows are never stored
    int offset;       // within a stage
    int shared_rows;  // that each block of a pair loads for both, or 0
    bool is_on_y;
  };

  __device__ void load(int operand, std::uint32_t first_stage, hopper::Barriers& barriers,
                       int steps) const {
    const Feed feed = feeds_[operand];
    const int skipped = blockIdx.y % 2 * feed.shared_rows;  // the other block loads those
    const int row = first_row(operand) + skipped;
    const std::uint32_t tile = first_stage + feed.offset + skipped * hopper::kRowBytes;
    const auto part = static_cast<int>(blockIdx.x);
    int column = (part * steps_ + min(part, longer_)) * hopper::kDepth;
    hopper::Cursor at;
#pragma unroll 1
    for (int step = 0; step < steps; ++step, column += hopper::kDepth, at.advance(stages_)) {
      hopper::Barrier& filled = barriers.filled[at.stage];
      const std::uint32_t to = tile + at.stage * stage_bytes_;
      if (step >= stages_) barriers.emptied[at.stage].await(at.parity ^ 1);
      filled.arrive_expecting(feed.bytes);
      feed.shared_rows > 0 ? hopper::load_box_for(0b11, to, maps_[operand], column, row, filled)
                           : hopper::load_box(to, maps_[operand], column, row, filled);
    }
  }

  CUtensorMap maps_[kLoaders];  // the tall one first
  Feed feeds_[kLoaders];
  int warps_;  // that multiply
  dim3 grid_;
  dim3 cluster_;
  std::uint32_t stage_bytes_;
  int stages_;
  int steps_;   // of a part
  int longer_;  // so many parts have one more
};

}  // namespace assay::gemm
