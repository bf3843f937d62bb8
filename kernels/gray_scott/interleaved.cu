// `naive` with u and v side by side.
//
// A step uses both fields of every cell, so unlike in `particles` an array of structures wastes
// nothing, and 8-byte accesses halve the loads and stores. The bytes are the same, and they are the
// limit. Loses when other code wants one field alone.
#include "tiles.cuh"

namespace assay::gray_scott::interleaved {
namespace {

constexpr int kWidth = 64;
constexpr int kHeight = 4;
using Tiling = Tiles<kWidth, kHeight>;

__global__ void step_pairs(Grid grid, const Cell* __restrict__ from, Cell* __restrict__ to) {
  const int2 corner = Tiling::corner(grid);
  const int x = corner.x + threadIdx.x;
  const int y = corner.y + threadIdx.y;
  if (x >= grid.width || y >= grid.height) return;
  const std::int64_t at = y * grid.width + x;
  const Cell around = sum_around(from[x > 0 ? at - 1 : at], from[x + 1 < grid.width ? at + 1 : at],
                                 from[y > 0 ? at - grid.width : at],
                                 from[y + 1 < grid.height ? at + grid.width : at]);
  to[at] = grid.advance(from[at], around);
}

void launch(const Pairs& p, Stream stream) {
  for (std::int64_t step = 0; step < p.steps; ++step) {
    step_pairs<<<Tiling::count(p), dim3(kWidth, kHeight), 0, stream>>>(p, p.source(step, p.steps),
                                                                       p.target(step, p.steps));
  }
}

const Register variant{{.name = "interleaved",
                        .idea = "u and v as pairs, 8-byte accesses",
                        .accuracy = "f32",
                        .tuned = false,
                        .declines = nullptr,
                        .bytes_moved = bytes_for_a_pass_a_step},
                       launch};

}  // namespace
}  // namespace assay::gray_scott::interleaved
