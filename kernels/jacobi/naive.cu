// A launch a sweep. At a check, one thread sums the changes and the host waits for the sum.
//
// On a small line the launches are the whole cost. On a large one it is the check: the hundredth of
// the sweeps that have one take longer than all the others together.
#include "host_check.cuh"

namespace assay::jacobi::naive {
namespace {

constexpr double kMostSummed = 1e8;  // a few seconds' work for one thread

__global__ void sum_in_one_thread(const double* __restrict__ changes, int cells, double* sum) {
  double total = 0;
#pragma unroll 32
  for (int i = 0; i < cells; ++i) total += changes[i];
  *sum = total;
}

Launch prepare(const Line& p, Bind& bind) {
  auto* changes = bind.scratch<double>(p.cells);
  auto* sum = bind.scratch<double>(1);
  return [=, &p](Stream stream) {
    solve_with_host_check(p, changes, stream, [&] {
      sum_in_one_thread<<<1, 1, 0, stream>>>(changes, p.cells, sum);
      double change = 0;
      ASSAY_CUDA(cudaMemcpyAsync(&change, sum, sizeof change, cudaMemcpyDefault, stream));
      ASSAY_CUDA(cudaStreamSynchronize(stream));
      return change;
    });
  };
}

std::string declines(const Params& params) {
  const double checks = std::ceil(params.real("max_sweeps") / params.real("check_every"));
  const bool slow = params.real("cells") > 1e4 && params.real("cells") * checks > kMostSummed;
  return slow ? "one thread would have to sum over 10^8 changes" : "";
}

const Register variant{{.name = "naive",
                        .idea = "a launch a sweep; one thread sums the change",
                        .accuracy = "f64",
                        .tuned = false,
                        .declines = declines,
                        .bytes_moved = bytes_for_a_pass_a_sweep},
                       prepare};

}  // namespace
}  // namespace assay::jacobi::naive
