// Up to 100 sweeps a launch in registers, with the check of `cub_check` on the last of them.
//
// A pass over memory for every sweep is what holds `cub_check` back. Here a warp loads a window of
// 1,056 cells and keeps the 856 in its middle, so memory is read once for each check, and float64
// arithmetic is the limit. Loses to `resident` on a line that fills only a few windows, and gains
// little when checks are frequent, since each ends a pass.
#include "device_check.cuh"
#include "window.cuh"

namespace assay::jacobi::tiled {
namespace {

constexpr int kRun = 33;
constexpr int kDepth = 100;
constexpr int kWindow = Window<kRun>::kCells;

// Memory wants neighbouring lanes on neighbouring cells, and a sweep wants a lane's own cells
// together. Shared memory turns one order into the other.
__device__ void load_runs(const double* line, int start, int cells, double* staged,
                          double (&run)[kRun]) {
  const int own = start + threadIdx.x;
  if (start >= 0 && start + kWindow <= cells) {
#pragma unroll
    for (int k = 0; k < kRun; ++k) run[k] = line[own + k * kWarpSize];
  } else {
    int cell = wrapped(own, cells);
    const int stride = kWarpSize % cells;
#pragma unroll
    for (double& value : run) {
      value = line[cell];
      cell += cell + stride < cells ? stride : stride - cells;
    }
  }
#pragma unroll
  for (int k = 0; k < kRun; ++k) staged[k * kWarpSize + threadIdx.x] = run[k];
  __syncwarp();  // or a lane would read cells that are not staged yet
#pragma unroll
  for (int k = 0; k < kRun; ++k) run[k] = staged[threadIdx.x * kRun + k];
  __syncwarp();  // or the next use would overwrite cells that a lane has not read yet
}

__global__ void __launch_bounds__(kWarpSize, 12) sweep_window(System system, Step step) {
  __shared__ double staged[kWindow];
  if (step.is_void()) return;
  const int halo = step.sweeps;
  const int start = blockIdx.x * (kWindow - 2 * halo) - halo;
  const int end = min(kWindow - halo, system.cells - start);  // of the kept cells, in the window

  Window<kRun> window(system.omega);
  load_runs(system.b, start, system.cells, staged, window.source);
  load_runs(step.from, start, system.cells, staged, window.phi);
#pragma unroll
  for (int k = 0; k < kRun; ++k) window.set_b(k, window.source[k]);
  const int own = threadIdx.x * kRun;
  const double change = window.run(step, halo - own, end - own);

#pragma unroll
  for (int k = 0; k < kRun; ++k) staged[own + k] = window.phi[k];
  __syncwarp();  // or a lane would store cells that are not staged yet
#pragma unroll 8
  for (int i = halo + threadIdx.x; i < end; i += kWarpSize) step.to[start + i] = staged[i];
  if (step.checks) step.check<kWarpSize>(system, change);
}

Launch prepare(const Line& p, Bind& bind) {
  return solver_with_device_check(p, bind, kDepth, [&p](const Step& step, Stream stream) {
    sweep_window<<<blocks_for(p.cells, kWindow - 2 * step.sweeps), kWarpSize, 0, stream>>>(p, step);
  });
}

// Without the halos: the warps that share one run at about the same time, and meet in the L2.
double bytes_moved(const Params& params) {
  const double between_checks = params.real("check_every");
  const double depth = between_checks / std::ceil(between_checks / kDepth);
  return 24 * params.real("cells") * (1 + std::ceil((params.real("sweeps") - 1) / depth));
}

const Register variant{{.name = "tiled",
                        .idea = "100 sweeps a launch in registers, with the CUB check",
                        .accuracy = "f64",
                        .tuned = true,
                        .declines = nullptr,
                        .bytes_moved = bytes_moved},
                       prepare};

}  // namespace
}  // namespace assay::jacobi::tiled
