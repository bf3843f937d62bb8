// A block copies its tile and a halo of one cell into shared memory, and steps from there.
//
// `naive` asks for each value five times; this asks about once, and a thread has several loads in
// flight. But the caches were already absorbing the repeats, and a step is still a pass over
// memory, so it gains little. Loses on small grids, which have too few tiles to fill the GPU, and
// by a few percent on some large ones of odd shape, such as 3001x4099.
#include "tiles.cuh"

namespace assay::gray_scott::tiled {
namespace {

constexpr int kWidth = 64;
constexpr int kHeight = 16;
constexpr int kThreads = 256;
constexpr int kPitch = kWidth + 2;
constexpr int kStaged = kPitch * (kHeight + 2);
constexpr int kLoads = ceil_div(kStaged, kThreads);
constexpr int kRowsAtOnce = kThreads / kWidth;
static_assert(kThreads % kWidth == 0 && kHeight % kRowsAtOnce == 0);
using Tiling = Tiles<kWidth, kHeight>;

__device__ int clamped(int i, std::int64_t extent) {
  return min(max(i, 0), static_cast<int>(extent) - 1);
}

// Clamped coordinates repeat the edge, and make every load safe, so all can start at once.
__device__ void stage(const Grid& grid, Fields<const float> from, int2 corner, Cell* tile) {
  Cell loaded[kLoads];
#pragma unroll
  for (int k = 0; k < kLoads; ++k) {
    const int i = min(k * kThreads + static_cast<int>(threadIdx.x), kStaged - 1);
    const int x = clamped(corner.x - 1 + i % kPitch, grid.width);
    const int y = clamped(corner.y - 1 + i / kPitch, grid.height);
    loaded[k] = load(from, y * grid.width + x);
  }
#pragma unroll
  for (int k = 0; k < kLoads; ++k) tile[k * kThreads + threadIdx.x] = loaded[k];
}

__global__ void step_tiled(Grid grid, Fields<const float> from, Fields<float> to) {
  __shared__ Cell tile[kLoads * kThreads];  // rounded up, so that staging needs no branch
  const int2 corner = Tiling::corner(grid);
  stage(grid, from, corner, tile);
  __syncthreads();  // or a thread would read neighbours that are not staged yet

  const int column = threadIdx.x % kWidth;
  const int x = corner.x + column;
#pragma unroll
  for (int k = 0; k < kHeight / kRowsAtOnce; ++k) {
    const int row = k * kRowsAtOnce + threadIdx.x / kWidth;
    const int y = corner.y + row;
    if (x >= grid.width || y >= grid.height) return;
    const Cell* cell = &tile[(row + 1) * kPitch + column + 1];
    const Cell around = sum_around(cell[-1], cell[1], cell[-kPitch], cell[kPitch]);
    store(to, y * grid.width + x, grid.advance(*cell, around));
  }
}

void launch(const Planar& p, Stream stream) {
  for (std::int64_t step = 0; step < p.steps; ++step) {
    step_tiled<<<Tiling::count(p), kThreads, 0, stream>>>(p, p.source(step, p.steps),
                                                          p.target(step, p.steps));
  }
}

const Register variant{{.name = "tiled",
                        .idea = "a tile with its halo in shared memory",
                        .accuracy = "f32",
                        .tuned = false,
                        .declines = nullptr,
                        .bytes_moved = bytes_for_a_pass_a_step},
                       launch};

}  // namespace
}  // namespace assay::gray_scott::tiled
