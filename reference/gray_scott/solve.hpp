// The right answer of gray_scott, and its bound.
#pragma once

#include "assay/problem.hpp"

namespace assay::gray_scott {

void solve(const Workload& workload, Expected& expected);
double solve_bytes(const Params& params);

}  // namespace assay::gray_scott
