// The layout of jacobi, and the order of its sweeps and checks.
#pragma once

#include <cstdint>

#include "assay/bind.hpp"

namespace assay::jacobi {

// A run of sweeps, of which only the last may be a check.
struct Pass {
  int sweeps;
  bool checks;
};

// A system to solve. pic_field builds one of its own.
struct System {
  int cells;
  double omega;
  double tolerance;
  int check_every;
  int max_sweeps;
  const double* b;
  const double* first;  // the starting phi
  double* last;         // the result
  std::int64_t* sweeps;
  std::int64_t* converged;

  ASSAY_HOST_DEVICE double target(const double* phi, int i) const {
    return (phi[i == 0 ? cells - 1 : i - 1] + phi[i == cells - 1 ? 0 : i + 1] - b[i]) / 2;
  }
  ASSAY_HOST_DEVICE double relaxed(double phi, double target) const {
    return omega * target + (1 - omega) * phi;
  }

  // The longest pass of at most `depth` sweeps after `done`, where `next_check` is the first check
  // not before it.
  ASSAY_HOST_DEVICE Pass pass_after(int done, int next_check, int depth) const {
    const int end = next_check < max_sweeps ? next_check + 1 : max_sweeps;
    const int count = end - done < depth ? end - done : depth;
    return {count, done + count == next_check + 1};
  }
};

struct Line : System {
  static constexpr const char* kProblem = "jacobi";
  static constexpr const char* kName = "line";
  explicit Line(Bind& bind);

  double* spare;

  // The passes write to `last` and `spare` in turn.
  double* after(const double* from) const { return from == last ? spare : last; }
};

// Calls run(done, pass, from, to) for each pass until it returns false. Returns the last `to`.
template <class Run>
const double* for_each_pass(const Line& line, int depth, Run run) {
  const double* from = line.first;
  bool going = true;
  for (int done = 0, next_check = 0; going && done < line.max_sweeps;) {
    const Pass pass = line.pass_after(done, next_check, depth);
    going = run(done, pass, from, line.after(from));
    from = line.after(from);
    done += pass.sweeps;
    if (pass.checks) next_check += line.check_every;
  }
  return from;
}

// The traffic of a variant that reads b and phi, and writes phi, in every sweep.
double bytes_for_a_pass_a_sweep(const Params& params);

}  // namespace assay::jacobi
