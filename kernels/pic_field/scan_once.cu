// A long line is read once: its partial sums wait on the chip until the mean is known.
//
// Each warp scans a stretch of its own in float64. Those sums are short, so float32 can hold them
// meanwhile: in shared memory as far as they fit, and the rest where their field will go. After one
// barrier across the grid, each gets the float64 sum of all before its stretch. The density times
// the length of a stretch must fit float32, as the field must.
#include <cooperative_groups.h>

#include <algorithm>
#include <cub/block/block_scan.cuh>

#include "assay/launch.cuh"
#include "assay/layouts/pic_field.hpp"
#include "four_cells.cuh"

namespace assay::pic_field::scan_once {
namespace {

constexpr int kThreads = 1024;
constexpr int kRun = 4;  // cells a lane
constexpr int kTile = kWarpSize * kRun;
constexpr int kReadAtOnce = 2;  // tiles
constexpr int kWrittenAtOnce = 4;
constexpr int kGatherThreads = 256;
// Rounding a sum of n cells takes up to 2^26·n/cells² of the bound. On a shorter line, and a small
// GPU, that could be too much.
constexpr std::int64_t kLeastCells = 1 << 20;

struct Run {
  Run() = default;
  __device__ Run(const Grid& grid, int first) { read_four_cells<true>(grid, first, values); }

  double values[kRun];
};

// A warp's tiles, as one of its lanes sees them.
class Stretch {
 public:
  __device__ Stretch(const Grid& grid, float4* shared, int shared_tiles)
      : grid_(grid), shared_(shared + threadIdx.x), shared_tiles_(shared_tiles) {
    const std::int64_t all = ceil_div(grid.cells, kTile);
    const std::int64_t warp = thread_index() / kWarpSize;
    const std::int64_t warps = thread_count() / kWarpSize;
    const auto begin = static_cast<int>(warp * all / warps);
    tiles_ = static_cast<int>((warp + 1) * all / warps) - begin;
    first_ = begin * kTile + threadIdx.x % kWarpSize * kRun;
  }

  // Keeps the sum up to the middle of each cell, times dx. Returns the moments of the lane's cells.
  __device__ Moments scan() const {
    Moments own;
    double carry = 0;
    for (int group = 0; group < tiles_; group += kReadAtOnce) {
      Run runs[kReadAtOnce];
#pragma unroll
      for (int n = 0; n < kReadAtOnce; ++n) {
        if (group + n < tiles_) runs[n] = Run(grid_, first_of(group + n));
      }
#pragma unroll
      for (int n = 0; n < kReadAtOnce; ++n) {
        if (group + n < tiles_) own = own + scan_tile(group + n, runs[n].values, carry);
      }
    }
    return own;
  }

  // Backwards, so that the sums that went to memory last are still in the L2.
  __device__ void write_field(double before, Moments line) const {
    for (int group = tiles_ - 1; group >= 0; group -= kWrittenAtOnce) {
      float4 sums[kWrittenAtOnce];
#pragma unroll
      for (int n = 0; n < kWrittenAtOnce; ++n) {
        const int tile = group - n;
        if (tile >= 0) sums[n] = is_shared(tile) ? shared_at(tile) : __ldcg(&field_at(tile));
      }
#pragma unroll
      for (int n = 0; n < kWrittenAtOnce; ++n) {
        if (group - n >= 0) write_tile(group - n, sums[n], before, line);
      }
    }
  }

 private:
  __device__ Moments scan_tile(int tile, const double* values, double& carry) const {
    const double sum = values[0] + values[1] + values[2] + values[3];
    Moments own = grid_.moments_of(first_of(tile), sum);
    own.lever -= values[1] + 2 * values[2] + 3 * values[3];

    double through = sum;  // cub::WarpScan's exclusive sum costs the variant 2%
#pragma unroll
    for (unsigned step = 1; step < kWarpSize; step *= 2) {
      const double earlier = __shfl_up_sync(kAllLanes, through, step);
      if (threadIdx.x % kWarpSize >= step) through += earlier;
    }
    double before = carry + (through - sum);
    carry += __shfl_sync(kAllLanes, through, kWarpSize - 1);

    float sums[kRun];
#pragma unroll
    for (int k = 0; k < kRun; before += values[k++])
      sums[k] = static_cast<float>((before + 0.5 * values[k]) * grid_.dx);
    const float4 kept{sums[0], sums[1], sums[2], sums[3]};
    if (is_shared(tile)) {
      shared_at(tile) = kept;
    } else {
      field_at(tile) = kept;
    }
    return own;
  }

  __device__ void write_tile(int tile, float4 kept, double before, Moments line) const {
    const int first = first_of(tile);
    const bool whole = first + kRun <= grid_.cells;
    float field[] = {kept.x, kept.y, kept.z, kept.w};
#pragma unroll
    for (int k = 0; k < kRun; ++k) {
      field[k] =
          static_cast<float>((grid_.uniform(first + k, line) - before) * grid_.dx - field[k]);
      if (!whole && first + k < grid_.cells) grid_.grid_field[first + k] = field[k];
    }
    if (whole) field_at(tile) = {field[0], field[1], field[2], field[3]};
  }

  __device__ int first_of(int tile) const { return first_ + tile * kTile; }
  // The last is always, since the line may end within it.
  __device__ bool is_shared(int tile) const {
    return tile < shared_tiles_ - 1 || tile == tiles_ - 1;
  }
  __device__ float4& shared_at(int tile) const {
    const int at = min(tile, shared_tiles_ - 1) * kThreads;
    return shared_[at];
  }
  __device__ float4& field_at(int tile) const {
    return *reinterpret_cast<float4*>(grid_.grid_field + first_of(tile));
  }

  const Grid& grid_;
  float4* shared_;
  int shared_tiles_;
  int tiles_;
  int first_;  // cell
};

// A block for each multiprocessor, and at most kThreads of them.
__global__ void __launch_bounds__(kThreads)
    solve(const __grid_constant__ Grid grid, int shared_tiles, Moments* blocks) {
  using Scan = cub::BlockScan<Moments, kThreads, cub::BLOCK_SCAN_WARP_SCANS>;
  extern __shared__ float4 shared_sums[];
  __shared__ Scan::TempStorage storage;
  __shared__ double before_block;
  const auto plus = [](Moments a, Moments b) { return a + b; };
  const Stretch stretch(grid, shared_sums, shared_tiles);

  Moments earlier;
  Moments all;
  Scan(storage).ExclusiveScan(stretch.scan(), earlier, Moments{}, plus, all);
  const double before_warp = __shfl_sync(kAllLanes, earlier.total, 0);
  if (threadIdx.x == 0) blocks[blockIdx.x] = all;
  cooperative_groups::this_grid().sync();  // or a block would read moments that are not there yet

  const Moments of_block = threadIdx.x < gridDim.x ? blocks[threadIdx.x] : Moments{};
  Scan(storage).ExclusiveScan(of_block, earlier, Moments{}, plus, all);
  if (threadIdx.x == blockIdx.x) before_block = earlier.total;
  __syncthreads();  // or the others would read it before it is there
  stretch.write_field(before_block + before_warp, all);
}

// Within `solve` it would be slower, since shared memory leaves little of the L1 for its loads.
__global__ void gather(Positions p) {
  const std::int64_t i = thread_index();
  if (i < p.count) __stcs(p.particle_field + i, p.field_at(p.grid_field, __ldcs(p.x + i)));
}

Launch prepare(const Positions& p, Bind& bind) {
  cudaFuncAttributes attributes{};
  ASSAY_CUDA(cudaFuncGetAttributes(&attributes, solve));
  constexpr int kTileBytes = kThreads * sizeof(float4);
  const int room = device_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin) -
                   static_cast<int>(attributes.sharedSizeBytes);
  const int bytes = room / kTileBytes * kTileBytes;
  ASSAY_CUDA(cudaFuncSetAttribute(solve, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes));
  const int blocks = std::min(device_attribute(cudaDevAttrMultiProcessorCount), kThreads);

  return [=, &p, grid = Grid(p), tiles = bytes / kTileBytes,
          moments = bind.scratch<Moments>(blocks)](Stream stream) mutable {
    void* arguments[] = {&grid, &tiles, static_cast<void*>(&moments)};
    ASSAY_CUDA(cudaLaunchCooperativeKernel(reinterpret_cast<const void*>(solve), blocks, kThreads,
                                           arguments, bytes, stream));
    gather<<<blocks_for(p.count, kGatherThreads), kGatherThreads, 0, stream>>>(p);
  };
}

std::string declines(const Params& params) {
  return params.integer("cells") < kLeastCells
             ? "under 2^20 cells, the bound has no room for partial sums in float32"
             : "";
}

const Register variant{{.name = "scan_once",
                        .idea = "the density is read once; partial sums wait on the chip",
                        .accuracy = "f32",
                        .tuned = false,
                        .declines = declines},
                       prepare};

}  // namespace
}  // namespace assay::pic_field::scan_once
