// One cell a thread and one launch a step, straight from global memory.
//
// Each value is asked for five times, but the caches serve four of those, so a step costs one pass
// over memory: 16 bytes a cell. Every variant that takes one step a pass shares that limit. On
// small grids the launches cost more than the passes.
#include "naive.hpp"
#include "tiles.cuh"

namespace assay::gray_scott {
namespace {

constexpr int kWidth = 64;
constexpr int kHeight = 4;
using Tiling = Tiles<kWidth, kHeight>;

__global__ void step_naive(Grid grid, Fields<const float> from, Fields<float> to) {
  const int2 corner = Tiling::corner(grid);
  const int x = corner.x + threadIdx.x;
  const int y = corner.y + threadIdx.y;
  if (x >= grid.width || y >= grid.height) return;
  const std::int64_t at = y * grid.width + x;
  const Cell around =
      sum_around(load(from, x > 0 ? at - 1 : at), load(from, x + 1 < grid.width ? at + 1 : at),
                 load(from, y > 0 ? at - grid.width : at),
                 load(from, y + 1 < grid.height ? at + grid.width : at));
  store(to, at, grid.advance(load(from, at), around));
}

const Register variant{{.name = "naive",
                        .idea = "one cell a thread, one launch a step",
                        .accuracy = "f32",
                        .tuned = false,
                        .declines = nullptr,
                        .bytes_moved = bytes_for_a_pass_a_step},
                       launch_naive};

}  // namespace

void launch_naive(const Planar& p, Stream stream) {
  for (std::int64_t step = 0; step < p.steps; ++step) {
    step_naive<<<Tiling::count(p), dim3(kWidth, kHeight), 0, stream>>>(p, p.source(step, p.steps),
                                                                       p.target(step, p.steps));
  }
}

}  // namespace assay::gray_scott
