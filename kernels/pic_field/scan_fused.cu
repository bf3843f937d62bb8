// The prefix sum fused with what comes before and after it.
//
// A line of up to 1,024 cells is one launch: every block solves it for itself, into shared memory,
// and then gathers with 16-byte accesses. A longer line is read twice, once for the moments of each
// chunk and once to scan it, and its running totals never reach memory.
#include <algorithm>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>

#include "assay/launch.cuh"
#include "assay/layouts/pic_field.hpp"
#include "four_cells.cuh"

namespace assay::pic_field::scan_fused {
namespace {

constexpr int kThreads = 256;
constexpr int kRun = 4;  // cells a thread, and particles a vector
constexpr int kTile = kThreads * kRun;
constexpr int kVectors = 4;  // in flight for each thread of the gather
constexpr int kWaves = 4;    // of gathering blocks, to even out their finishing times

using Scan = cub::BlockScan<double, kThreads, cub::BLOCK_SCAN_WARP_SCANS>;

// Every thread gets the sum. Calls must be a barrier apart.
__device__ Moments block_sum(Moments own) {
  using Reduce = cub::BlockReduce<Moments, kThreads>;
  __shared__ Reduce::TempStorage storage;
  __shared__ double sums[2];
  own = Reduce(storage).Sum(own);
  if (threadIdx.x == 0) {
    sums[0] = own.total;
    sums[1] = own.lever;
  }
  __syncthreads();  // or the others would read the sums before they are there
  return {sums[0], sums[1]};
}

// A thread's cells of the tile that begins at `tile`; zero past the end of the line.
struct Run {
  __device__ Run(const Grid& grid, int tile) : first(tile + threadIdx.x * kRun) {
    read_four_cells<false>(grid, first, values);
  }

  __device__ Moments moments(const Grid& grid) const {
    Moments sums;
#pragma unroll
    for (int k = 0; k < kRun; ++k) sums = sums + grid.moments_of(first + k, values[k]);
    return sums;
  }

  // `carry` is the sum of the cells before the tile, and moves past it.
  __device__ void write_field(const Grid& grid, Moments line, double& carry, float* target) const {
    __shared__ Scan::TempStorage storage;
    double before = 0;
    double tile_total = 0;
    Scan(storage).ExclusiveSum(values[0] + values[1] + values[2] + values[3], before, tile_total);
    before += carry;
    carry += tile_total;
    float field[kRun];
#pragma unroll
    for (int k = 0; k < kRun; before += values[k++]) {
      field[k] = grid.exact_field(first + k, values[k], before, line);
      if (first + kRun > grid.cells && first + k < grid.cells) target[first + k] = field[k];
    }
    if (first + kRun <= grid.cells) {
      *reinterpret_cast<float4*>(target + first) = {field[0], field[1], field[2], field[3]};
    }
    __syncthreads();  // or the next scan, or a reader of `target`, would run ahead of this one
  }

  int first;
  double values[kRun];
};

__device__ void gather_vectors(const Positions& p, const float* field) {
  const std::int64_t vectors = p.count / kRun;
  const auto* x = reinterpret_cast<const float4*>(p.x);
  auto* target = reinterpret_cast<float4*>(p.particle_field);
  for (std::int64_t first = thread_index(); first < vectors; first += kVectors * thread_count()) {
    float4 at[kVectors];
#pragma unroll
    for (int k = 0; k < kVectors; ++k) {
      if (const std::int64_t i = first + k * thread_count(); i < vectors) at[k] = __ldcs(x + i);
    }
#pragma unroll
    for (int k = 0; k < kVectors; ++k) {
      const std::int64_t i = first + k * thread_count();
      if (i >= vectors) break;
      __stcs(target + i, float4{p.field_at(field, at[k].x), p.field_at(field, at[k].y),
                                p.field_at(field, at[k].z), p.field_at(field, at[k].w)});
    }
  }
  const std::int64_t tail = vectors * kRun + thread_index();
  if (tail < p.count) p.particle_field[tail] = p.field_at(field, p.x[tail]);
}

__global__ void __launch_bounds__(kThreads) solve_and_gather(Positions p) {
  __shared__ alignas(float4) float field[kTile];
  const Run run(p, 0);
  double carry = 0;
  run.write_field(p, block_sum(run.moments(p)), carry, field);
  for (int i = threadIdx.x; blockIdx.x == 0 && i < p.cells; i += kThreads)
    p.grid_field[i] = field[i];
  gather_vectors(p, field);
}

// Backwards, so that the scan finds the start of each chunk in the L2.
__global__ void __launch_bounds__(kThreads) sum_chunks(Grid grid, int chunk, Moments* chunks) {
  const int begin = blockIdx.x * chunk;
  const int last = (min(begin + chunk, grid.cells) - 1) / kTile * kTile;
  Moments sums;
#pragma unroll 4
  for (int tile = last; tile >= begin; tile -= kTile) {
    sums = sums + Run(grid, tile).moments(grid);
  }
  sums = block_sum(sums);
  if (threadIdx.x == 0) chunks[blockIdx.x] = sums;
}

__global__ void __launch_bounds__(kThreads)
    scan_chunks(Grid grid, int chunk, const Moments* chunks) {
  const int end = min((blockIdx.x + 1) * chunk, grid.cells);
  Run run(grid, blockIdx.x * chunk);
  Moments line;
  Moments earlier;
  for (unsigned i = threadIdx.x; i < gridDim.x; i += kThreads) {
    line = line + chunks[i];
    if (i < blockIdx.x) earlier = earlier + chunks[i];
  }
  line = block_sum(line);
  __syncthreads();  // or the second sum would overwrite the first while it is being read
  double carry = block_sum(earlier).total;
  for (int next = blockIdx.x * chunk + kTile; next - kTile < end; next += kTile) {
    const Run current = run;
    if (next < end) run = Run(grid, next);  // on its way during the scan
    current.write_field(grid, line, carry, grid.grid_field);
  }
}

__global__ void __launch_bounds__(kThreads) gather_only(Positions p) {
  gather_vectors(p, p.grid_field);
}

Launch prepare(const Positions& p, Bind& bind) {
  const unsigned gathering = std::min<unsigned>(
      blocks_for(p.count, kTile), kWaves * resident_blocks(solve_and_gather, kThreads));
  if (p.cells <= kTile) {
    return [=, &p](Stream stream) { solve_and_gather<<<gathering, kThreads, 0, stream>>>(p); };
  }
  const auto chunk = static_cast<int>(
      kTile * ceil_div(ceil_div(p.cells, kTile), resident_blocks(scan_chunks, kThreads)));
  const unsigned blocks = blocks_for(p.cells, chunk);
  auto* chunks = bind.scratch<Moments>(blocks);
  return [=, &p](Stream stream) {
    sum_chunks<<<blocks, kThreads, 0, stream>>>(p, chunk, chunks);
    scan_chunks<<<blocks, kThreads, 0, stream>>>(p, chunk, chunks);
    gather_only<<<gathering, kThreads, 0, stream>>>(p);
  };
}

double bytes_moved(const Params& params) {
  const double cells = params.real("cells");
  return (cells > kTile ? 20 : 12) * cells + 8 * params.real("count");
}

const Register variant{{.name = "scan_fused",
                        .idea = "the prefix sum fused with the gather; 16-byte accesses",
                        .accuracy = "f32",
                        .tuned = true,
                        .declines = nullptr,
                        .bytes_moved = bytes_moved},
                       prepare};

}  // namespace
}  // namespace assay::pic_field::scan_fused
