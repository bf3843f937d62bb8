// jacobi: weighted Jacobi on a periodic line, in float64. A sweep is
//
//   J[i] = (phi[i-1] + phi[i+1] - b[i]) / 2,    phi = omega*J + (1 - omega)*phi
//
// Sweep 0 and every check_every-th after it first sum |J - phi|. If that is at most the tolerance,
// the sweep is the last.
#include <cmath>
#include <numeric>

#include <fmt/format.h>
#include "assay/error.hpp"
#include "assay/problem.hpp"
#include "assay/register.hpp"
#include "iterate.hpp"

namespace assay::jacobi {
namespace {

long double sum_of(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0L);
}

void generate(Workload& workload, Rng& rng) {
  const auto b = workload.input<double>("b");
  for (double& value : b) value = rng.uniform(-0.01, 0.01);
  const auto mean = static_cast<double>(sum_of(b) / b.size());
  for (double& value : b) value -= mean;
  if (workload.params.choice("init") == "zeros") return;
  for (double& value : workload.input<double>("phi")) value = rng.uniform(-1, 1);
}

// The changes J - phi add up to -sum(b)/2 in every sweep.
void admit(const Workload& workload) {
  require_finite(workload, "b");
  require_finite(workload, "phi");
  const auto b = workload.input<double>("b");
  double rounding = 0;
  for (const double value : b) rounding += 0x1p-52 * std::abs(value);
  const auto sum = static_cast<double>(sum_of(b));
  const double tolerance = workload.params.real("tolerance");
  if (std::abs(sum) <= 2 * tolerance + rounding) return;
  throw InputError(fmt::format(
      "b sums to {:.6g}, which is more than twice the tolerance of {}, so the iteration can never "
      "converge. Subtract its mean",
      sum, tolerance));
}

// b and phi are read, and phi is written, once. An update is a sum and two multiply-adds.
Work work(const Params& params) {
  const double updates = params.real("cells") * params.real("sweeps");
  return {.items = {{"cell-sweeps", updates}},
          .bytes = 24 * params.real("cells"),
          .fp64_instructions = 3 * updates,
          .flops = 5 * updates,
          .per = "sweeps"};
}

std::string show(const Workload&, const Arrays& outputs) {
  return fmt::format("{} after {:.0f} sweeps\n",
                     outputs.at("converged").get(0) == 1 ? "Converged" : "Not converged",
                     outputs.at("sweeps").get(0));
}

Suites suites() {
  return {
      .smoke = {.gpu = {"cells=31"}},
      .standard = {.gpu = {"cells=100", "cells=400 max_sweeps=1e6", "cells=2^22 max_sweeps=1000"},
                   .cpu = {"cells=100", "cells=400 max_sweeps=1e6", "cells=2^18 max_sweeps=1000"}},
      // 2^29 cells are 2^32 bytes.
      .full = {.gpu = {"cells=100", "cells=400 max_sweeps=1e6",
                       "cells=2^9,2^12,2^15,2^18,2^20,2^22,2^24 max_sweeps=1000",
                       "cells=540000001 max_sweeps=12 check_every=10"},
               .cpu = {"cells=100", "cells=400 max_sweeps=1e6",
                       "cells=2^9,2^12,2^15,2^18,2^20 max_sweeps=1000"}},
      .awkward =
          {.gpu = {"cells=1,2,3,4,5,7,31,32,33 init=zeros,random",
                   // Either side of a block, and of the windows with and without their halo.
                   "cells=109,110,111,255,256,257,439,440,441,494,495 max_sweeps=103 init=random",
                   "cells=855,856,857,1023,1024,1025,1056,1057 max_sweeps=202 init=random",
                   "cells=4095,4096,4097,40009 max_sweeps=111 init=random",
                   // Stops of either parity, and on the last sweep that is allowed.
                   "cells=23 check_every=1,2,7,25,26,99,101,250,1e6 max_sweeps=1500",
                   "cells=1031 max_sweeps=1,2,3,100,101,102 init=random",
                   "cells=2003 check_every=1,7 tolerance=12 init=random",
                   "cells=2003 tolerance=1e4 max_sweeps=1,2", "cells=9 tolerance=0 max_sweeps=600",
                   // At this weight the furthest cell of a halo counts most.
                   "cells=33,2003 omega=0.05,1 check_every=20 max_sweeps=300 init=random"}},
      .sanitized = {.gpu = {"cells=1,33,441,2003 check_every=4 max_sweeps=7",
                            "cells=2003 tolerance=1e4 max_sweeps=3"}},
  };
}

const Register problem{Problem{
    .name = "jacobi",
    .about = "weighted Jacobi on a periodic line: what a convergence check costs",
    .params = {integer_param("cells", 100, "cells on the line", 1, 0x1p30),
               real_param("omega", 0.7, "weight of the new value; above 1 it diverges", 1e-6, 1),
               real_param("tolerance", 1e-6, "on the sum of |J - phi|", 0),
               integer_param("check_every", 100, "sweeps from one check to the next", 1, 1e9),
               integer_param("max_sweeps", 10000, "it stops there, converged or not", 1, 1e9),
               choice_param("init", {"zeros", "random"}, "the generated phi")},
    .arrays = {{"b", Role::kIn, DType::kFloat64, {"cells"}},
               {"phi", Role::kInOut, DType::kFloat64, {"cells"}, true},
               {"sweeps", Role::kOut, DType::kInt64},
               {"converged", Role::kOut, DType::kInt64}},
    .solve = solve,
    .work = work,
    .generate = generate,
    .admit = admit,
    .judge = judge,
    .solve_bytes = [](const Params& params) { return 16 * params.real("cells"); },
    .accuracies = {{"f64", "float64 arithmetic"}},
    .simulation = {.show = show},
    .suites = suites(),
}};

}  // namespace
}  // namespace assay::jacobi
