// The right answer of jacobi, and judging a solve that stopped on a tie.
#pragma once

#include "assay/problem.hpp"

namespace assay::jacobi {

void solve(const Workload& workload, Expected& expected);

// Where a check's change is within rounding of the tolerance, a variant may stop or go on. Its phi
// is then compared with the reference's after the same number of sweeps.
Verdict judge(const Workload& workload, const Expected& expected, const Arrays& outputs);

}  // namespace assay::jacobi
