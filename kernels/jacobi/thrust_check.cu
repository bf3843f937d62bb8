// The sweeps of `naive`, with thrust::reduce for the check.
//
// The whole GPU sums the changes, so on a large line the check nearly vanishes. They still go to
// memory and back, and the host still waits. Thrust's scratch comes from a buffer that is kept,
// or every check would also pay for a cudaMalloc and a cudaFree.
#include <thrust/reduce.h>
#include <thrust/system/cuda/execution_policy.h>

#include "host_check.cuh"

namespace assay::jacobi::thrust_check {
namespace {

constexpr std::ptrdiff_t kScratchBytes = 1 << 20;

struct KeptScratch {
  using value_type = char;  // NOLINT(readability-identifier-naming)

  char* allocate(std::ptrdiff_t wanted) const {
    if (wanted > kScratchBytes) throw std::length_error("Thrust wants more scratch than is kept");
    return bytes;
  }
  void deallocate(char* /*pointer*/, std::size_t /*size*/) const {}

  char* bytes;
};

Launch prepare(const Line& p, Bind& bind) {
  auto* changes = bind.scratch<double>(p.cells);
  return [changes, &p,
          scratch = KeptScratch{bind.scratch<char>(kScratchBytes)}](Stream stream) mutable {
    solve_with_host_check(p, changes, stream, [&] {
      return thrust::reduce(thrust::cuda::par(scratch).on(stream), changes, changes + p.cells);
    });
  };
}

const Register variant{{.name = "thrust_check",
                        .idea = "a launch a sweep; thrust::reduce sums the change",
                        .accuracy = "f64",
                        .tuned = false,
                        .declines = nullptr,
                        .bytes_moved = bytes_for_a_pass_a_sweep},
                       prepare};

}  // namespace
}  // namespace assay::jacobi::thrust_check
