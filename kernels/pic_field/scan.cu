// The exact field from one prefix sum, with CUB's device-wide scan.
//
// In one dimension the field is the running total of the charge, less the terms that make it
// periodic. That is one pass where a transform takes several. The totals still go to memory and
// come back, and the two moments of the density take a pass of their own.
#include <algorithm>
#include <cub/block/block_reduce.cuh>
#include <cub/device/device_scan.cuh>

#include "assay/launch.cuh"
#include "steps.hpp"

namespace assay::pic_field::scan {
namespace {

constexpr int kThreads = 256;

__global__ void add_moments(Grid grid, Moments* line) {
  using Reduce = cub::BlockReduce<Moments, kThreads>;
  __shared__ Reduce::TempStorage storage;
  Moments sums;
  for (int i = blockIdx.x * kThreads + threadIdx.x; i < grid.cells; i += gridDim.x * kThreads) {
    sums = sums + grid.moments_of(i, grid.density[i]);
  }
  sums = Reduce(storage).Sum(sums);
  if (threadIdx.x != 0) return;
  atomicAdd(&line->total, sums.total);
  atomicAdd(&line->lever, sums.lever);
}

__global__ void field_from_sums(Grid grid, const double* before, const Moments* line) {
  const int i = blockIdx.x * kThreads + threadIdx.x;
  if (i < grid.cells) grid.grid_field[i] = grid.exact_field(i, grid.density[i], before[i], *line);
}

Launch prepare(const Positions& p, Bind& bind) {
  auto* line = bind.scratch<Moments>(1);
  auto* before = bind.scratch<double>(p.cells);
  std::size_t bytes = 0;
  ASSAY_CUDA(cub::DeviceScan::ExclusiveSum(nullptr, bytes, p.density, before, p.cells));
  auto* storage = bind.scratch<std::byte>(static_cast<std::int64_t>(bytes));
  const unsigned blocks = blocks_for(p.cells, kThreads);
  const unsigned resident = resident_blocks(add_moments, kThreads);
  return [=, &p](Stream stream) mutable {
    ASSAY_CUDA(cudaMemsetAsync(line, 0, sizeof *line, stream));
    add_moments<<<std::min(blocks, resident), kThreads, 0, stream>>>(p, line);
    ASSAY_CUDA(cub::DeviceScan::ExclusiveSum(storage, bytes, p.density, before, p.cells, stream));
    field_from_sums<<<blocks, kThreads, 0, stream>>>(p, before, line);
    enqueue_gather(p, stream);
  };
}

double bytes_moved(const Params& params) {
  return 44 * params.real("cells") + 8 * params.real("count");
}

const Register variant{{.name = "scan",
                        .idea = "the exact field from one CUB prefix sum",
                        .accuracy = "f32",
                        .tuned = false,
                        .declines = nullptr,
                        .bytes_moved = bytes_moved},
                       prepare};

}  // namespace
}  // namespace assay::pic_field::scan
