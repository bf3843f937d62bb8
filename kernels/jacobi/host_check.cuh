// A launch a sweep, with the host waiting for each check: the frame of `naive` and `thrust_check`.
#pragma once

#include "assay/launch.cuh"
#include "assay/layouts/jacobi.hpp"

namespace assay::jacobi {

constexpr int kSweepThreads = 256;

template <bool kKeepChanges>
__global__ void sweep_once(System system, const double* from, double* to, double* changes) {
  const int i = blockIdx.x * kSweepThreads + threadIdx.x;
  if (i >= system.cells) return;
  const double phi = from[i];
  const double target = system.target(from, i);
  to[i] = system.relaxed(phi, target);
  if (kKeepChanges) changes[i] = fabs(target - phi);
}

// `sum_changes` returns the sum of `changes` to the host.
template <class Sum>
void solve_with_host_check(const Line& p, double* changes, Stream stream, Sum sum_changes) {
  const unsigned blocks = blocks_for(p.cells, kSweepThreads);
  std::int64_t sweeps = 0;
  std::int64_t converged = 0;
  const double* result = for_each_pass(p, 1, [&](int, Pass pass, const double* from, double* to) {
    const auto kernel = pass.checks ? sweep_once<true> : sweep_once<false>;
    kernel<<<blocks, kSweepThreads, 0, stream>>>(p, from, to, changes);
    ++sweeps;
    if (pass.checks && sum_changes() <= p.tolerance) converged = 1;
    return converged == 0;
  });
  const auto copy = [&](void* to, const void* from, std::size_t bytes) {
    ASSAY_CUDA(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream));
  };
  if (result != p.last) copy(p.last, result, p.cells * sizeof(double));
  // A copy from pageable memory has read its source by the time that it returns.
  copy(p.sweeps, &sweeps, sizeof sweeps);
  copy(p.converged, &converged, sizeof converged);
}

}  // namespace assay::jacobi
