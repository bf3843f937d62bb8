// A check that stays on the device: the frame of `cub_check` and `tiled`.
//
// The last block of a checking pass sets a flag, and the passes after it return at once. The host
// never waits. It only stops enqueueing when it happens to see a copy of the flag.
#pragma once

#include <cub/block/block_reduce.cuh>
#include <memory>

#include "assay/launch.cuh"
#include "assay/layouts/jacobi.hpp"

namespace assay::jacobi {

struct Progress {
  double change;
  unsigned arrived;      // blocks that have added to it
  int stopped_after;     // sweeps; 0 while it goes on
  const double* result;  // where the stopping pass wrote
};

struct Step : Pass {
  int done;  // sweeps before it
  const double* from;
  double* to;
  Progress* progress;
  volatile std::uint64_t* stopped_solve;  // in host memory
  std::uint64_t solve;

  __device__ bool is_void() const { return progress->stopped_after != 0; }

  // Every thread of every block calls it, with its own share of the change.
  template <int kThreads>
  __device__ void check(const System& system, double own) const {
    using Reduce = cub::BlockReduce<double, kThreads>;
    __shared__ typename Reduce::TempStorage storage;
    const double sum = Reduce(storage).Sum(own);
    if (threadIdx.x != 0) return;
    atomicAdd(&progress->change, sum);
    __threadfence();  // or the last block could see this one arrive, and miss its sum
    if (atomicInc(&progress->arrived, gridDim.x - 1) != gridDim.x - 1) return;
    auto* bits = reinterpret_cast<unsigned long long*>(&progress->change);
    if (__longlong_as_double(static_cast<long long>(atomicExch(bits, 0))) > system.tolerance)
      return;
    progress->stopped_after = done + sweeps;
    progress->result = to;
    *stopped_solve = solve;
  }
};

// `unstopped` holds the result if no check stopped the solve.
template <int kThreads>
__global__ void conclude(System system, const Progress* progress, const double* unstopped) {
  const bool stopped = progress->stopped_after != 0;
  if (thread_index() == 0) {
    *system.sweeps = stopped ? progress->stopped_after : system.max_sweeps;
    *system.converged = stopped ? 1 : 0;
  }
  const double* result = stopped ? progress->result : unstopped;
  if (result == system.last) return;
  for (std::int64_t i = thread_index(); i < system.cells; i += thread_count()) {
    system.last[i] = result[i];
  }
}

// enqueue(step, stream) launches one pass of at most `depth` sweeps.
template <class Enqueue>
Launch solver_with_device_check(const Line& p, Bind& bind, int depth, Enqueue enqueue) {
  constexpr int kThreads = 256;
  auto* progress = bind.scratch<Progress>(1);
  std::uint64_t* flag = nullptr;
  ASSAY_CUDA(cudaHostAlloc(&flag, sizeof *flag, cudaHostAllocMapped));
  *flag = 0;
  const std::shared_ptr<volatile std::uint64_t> stopped_solve(flag, cudaFreeHost);
  const unsigned blocks = std::min<unsigned>(blocks_for(p.cells, kThreads),
                                             resident_blocks(conclude<kThreads>, kThreads));
  // Solves are numbered, since an earlier one may still be running when this one is enqueued.
  return [=, &p, solve = std::uint64_t{0}](Stream stream) mutable {
    ++solve;
    ASSAY_CUDA(cudaMemsetAsync(progress, 0, sizeof *progress, stream));
    const double* result =
        for_each_pass(p, depth, [&](int done, Pass pass, const double* from, double* to) {
          enqueue(Step{pass, done, from, to, progress, stopped_solve.get(), solve}, stream);
          return *stopped_solve != solve;
        });
    conclude<kThreads><<<blocks, kThreads, 0, stream>>>(p, progress, result);
  };
}

}  // namespace assay::jacobi
