// The whole solve in one launch of one block.
//
// On a small line even `tiled` spends its time on launches, and on one warp's long run of cells.
// Here each warp holds a short window, and they trade halos through shared memory every 25 sweeps.
// A sweep then costs little more than the latency of a shuffle. It uses one multiprocessor, so it
// loses to `tiled` from a few thousand cells on.
#include "resident.hpp"

#include <cub/warp/warp_reduce.cuh>

#include "window.cuh"

namespace assay::jacobi {
namespace {

constexpr int kHalo = 25;
constexpr int kShortRun = 5;
constexpr int kShortWarps = 4;  // one for each scheduler
constexpr int kLongRun = 17;

__host__ __device__ constexpr int kept_cells(int run) { return run * kWarpSize - 2 * kHalo; }
constexpr int kLongWarps = ceil_div(kMaxResidentCells, kept_cells(kLongRun));

template <int kRun, int kMostWarps>
__global__ void __launch_bounds__(kMostWarps* kWarpSize) solve_in_block(System system) {
  using Reduce = cub::WarpReduce<double>;
  __shared__ Reduce::TempStorage storage[kMostWarps];
  __shared__ double line[kMostWarps * kept_cells(kRun)];
  __shared__ double changes[kMostWarps];
  const int warp = threadIdx.x / kWarpSize;
  const int lane = threadIdx.x % kWarpSize;
  const int start = warp * kept_cells(kRun) - kHalo + lane * kRun;
  // Which of this lane's cells are kept.
  const int first = warp * kept_cells(kRun) - start;
  const int end = min((warp + 1) * kept_cells(kRun), system.cells) - start;

  Window<kRun> window(system.omega);
  int cells[kRun];
#pragma unroll
  for (int k = 0; k < kRun; ++k) {
    cells[k] = wrapped(start + k, system.cells);
    window.set_b(k, system.b[cells[k]]);
    window.phi[k] = system.first[cells[k]];
  }

  int done = 0;
  bool converged = false;
  for (int next_check = 0; done < system.max_sweeps && !converged;) {
    const Pass pass = system.pass_after(done, next_check, kHalo);
    double change = 0;
    if constexpr (kRun == kShortRun) {
      change = window.template run_unrolled<kHalo - 1>(pass, first, end);
    } else {
      change = window.run(pass, first, end);
    }
    if (pass.checks) change = Reduce(storage[warp]).Sum(change);
    __syncthreads();  // or a fast warp would overwrite what a slow one has not read yet
    if (lane == 0) changes[warp] = change;
#pragma unroll
    for (int k = 0; k < kRun; ++k) {
      if (k >= first && k < end) line[start + k] = window.phi[k];
    }
    __syncthreads();  // or a warp would read halos from the pass before
#pragma unroll
    for (int k = 0; k < kRun; ++k) window.phi[k] = line[cells[k]];
    done += pass.sweeps;
    if (!pass.checks) continue;
    double total = 0;
    for (unsigned other = 0; other < blockDim.x / kWarpSize; ++other) total += changes[other];
    converged = total <= system.tolerance;
    next_check += system.check_every;
  }

  for (int i = threadIdx.x; i < system.cells; i += blockDim.x) system.last[i] = line[i];
  if (threadIdx.x != 0) return;
  *system.sweeps = done;
  *system.converged = converged ? 1 : 0;
}

void launch(const Line& p, Stream stream) { solve_resident(p, stream); }

std::string declines(const Params& params) {
  return params.integer("cells") > kMaxResidentCells ? "over 4096 cells do not fit one block" : "";
}

const Register variant{{.name = "resident",
                        .idea = "the whole solve in one launch of one block",
                        .accuracy = "f64",
                        .tuned = true,
                        .declines = declines},
                       launch};

}  // namespace

void solve_resident(const System& system, Stream stream) {
  const bool is_short = system.cells <= kShortWarps * kept_cells(kShortRun);
  const auto kernel =
      is_short ? solve_in_block<kShortRun, kShortWarps> : solve_in_block<kLongRun, kLongWarps>;
  const unsigned warps = blocks_for(system.cells, kept_cells(is_short ? kShortRun : kLongRun));
  kernel<<<1, warps * kWarpSize, 0, stream>>>(system);
}

}  // namespace assay::jacobi
