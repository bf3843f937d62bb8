// A launch a sweep, with the change reduced by CUB in the sweep's own pass.
//
// `thrust_check` stores the changes, reads them again and stalls the host. Here they never leave
// the registers, and the decision stays on the device, so a check costs next to nothing. What is
// left is a launch and a pass over memory for every sweep.
#include "device_check.cuh"

namespace assay::jacobi::cub_check {
namespace {

constexpr int kThreads = 256;
constexpr int kRun = 2;  // cells a thread

template <bool kChecks>
__global__ void sweep_and_check(System system, Step step) {
  const int first = blockIdx.x * kThreads * kRun + threadIdx.x;
  // The cells are fetched beside the flag, not after it.
  double phi[kRun];
  double target[kRun];
#pragma unroll
  for (int k = 0; k < kRun; ++k) {
    const int i = min(first + k * kThreads, system.cells - 1);
    phi[k] = step.from[i];
    target[k] = system.target(step.from, i);
  }
  if (step.is_void()) return;
  double change = 0;
#pragma unroll
  for (int k = 0; k < kRun; ++k) {
    if (first + k * kThreads >= system.cells) break;
    step.to[first + k * kThreads] = system.relaxed(phi[k], target[k]);
    change += fabs(target[k] - phi[k]);
  }
  if (kChecks) step.check<kThreads>(system, change);
}

Launch prepare(const Line& p, Bind& bind) {
  return solver_with_device_check(p, bind, 1, [&p](const Step& step, Stream stream) {
    const auto kernel = step.checks ? sweep_and_check<true> : sweep_and_check<false>;
    kernel<<<blocks_for(p.cells, kThreads * kRun), kThreads, 0, stream>>>(p, step);
  });
}

const Register variant{{.name = "cub_check",
                        .idea = "a launch a sweep; CUB sums the change in the same pass",
                        .accuracy = "f64",
                        .tuned = false,
                        .declines = nullptr,
                        .bytes_moved = bytes_for_a_pass_a_sweep},
                       prepare};

}  // namespace
}  // namespace assay::jacobi::cub_check
