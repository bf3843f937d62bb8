// Several steps a launch, on a window that stays in shared memory.
//
// One step a pass cannot beat memory. Here a block loads its tile with a halo of kDepth cells and
// takes kDepth steps, each of which spoils one more ring of the halo. The passes fall by that
// factor. The price is the halo, which neighbouring blocks compute again, and two barriers a step.
// Loses on thin grids, where most of a window lies outside.
#include <algorithm>

#include "mirrored.cuh"
#include "tiles.cuh"

namespace assay::gray_scott::temporal_shared {
namespace {

constexpr int kDepth = 4;
constexpr int kWindow = 64;  // cells each way
constexpr int kRun = 8;      // cells a thread, down a column
constexpr int kTile = kWindow - 2 * kDepth;
constexpr int kThreads = kWindow * kWindow / kRun;
static_assert(kWindow % kRun == 0 && kTile > 0);
using Tiling = Tiles<kTile, kTile>;
using temporal::Mirrored;

__device__ bool in_tile(int i) { return i >= kDepth && i < kDepth + kTile; }

// The window's outermost cells use themselves for the neighbours that they lack, and are spoilt.
__device__ void step_run(const Grid& grid, const Cell (&window)[kWindow][kWindow], int column,
                         int top, Cell (&run)[kRun]) {
  const int left = max(column - 1, 0);
  const int right = min(column + 1, kWindow - 1);
  const Cell below_run = window[min(top + kRun, kWindow - 1)][column];
  Cell up = window[max(top - 1, 0)][column];
#pragma unroll
  for (int k = 0; k < kRun; ++k) {
    const Cell down = k + 1 < kRun ? run[k + 1] : below_run;
    const Cell around = sum_around(window[top + k][left], window[top + k][right], up, down);
    up = run[k];
    run[k] = grid.advance(run[k], around);
  }
}

__global__ void __launch_bounds__(kThreads, 2)
    step_window(Grid grid, Fields<const float> from, Fields<float> to, int steps) {
  __shared__ Cell window[kWindow][kWindow];
  const int2 corner = Tiling::corner(grid);
  const int column = threadIdx.x % kWindow;
  const int top = threadIdx.x / kWindow * kRun;
  const int x = corner.x - kDepth + column;
  const int y = corner.y - kDepth + top;

  // The branches of the mirroring come first, so that the loads go out together.
  const int source_x = Mirrored(x, static_cast<int>(grid.width)).index;
  int source_y[kRun];
#pragma unroll
  for (int k = 0; k < kRun; ++k) {
    source_y[k] = Mirrored(y + k, static_cast<int>(grid.height)).index;
  }
  Cell run[kRun];
#pragma unroll
  for (int k = 0; k < kRun; ++k) run[k] = load(from, source_y[k] * grid.width + source_x);

  for (int step = 0; step < steps; ++step) {
    if (step > 0) __syncthreads();  // or it would overwrite cells that the last step still reads
#pragma unroll
    for (int k = 0; k < kRun; ++k) window[top + k][column] = run[k];
    __syncthreads();  // or a thread would read neighbours from the step before
    step_run(grid, window, column, top, run);
  }

  if (!in_tile(column) || x >= grid.width) return;
#pragma unroll
  for (int k = 0; k < kRun; ++k) {
    if (in_tile(top + k) && y + k < grid.height) store(to, (y + k) * grid.width + x, run[k]);
  }
}

void launch(const Planar& p, Stream stream) {
  const std::int64_t passes = ceil_div(p.steps, kDepth);
  for (std::int64_t pass = 0; pass < passes; ++pass) {
    const auto steps = static_cast<int>(std::min<std::int64_t>(kDepth, p.steps - pass * kDepth));
    step_window<<<Tiling::count(p), kThreads, 0, stream>>>(p, p.source(pass, passes),
                                                           p.target(pass, passes), steps);
  }
}

// Without the halos: the blocks that share one run at about the same time, and meet in the L2.
double bytes_moved(const Params& params) {
  return pass_bytes(params) * static_cast<double>(ceil_div(params.integer("steps"), kDepth));
}

const Register variant{{.name = "temporal_shared",
                        .idea = "four steps a launch in shared memory",
                        .accuracy = "f32",
                        .tuned = false,
                        .declines = nullptr,
                        .bytes_moved = bytes_moved},
                       launch};

}  // namespace
}  // namespace assay::gray_scott::temporal_shared
