// The initial states that the `init` parameter chooses from.
#pragma once

#include "assay/problem.hpp"

namespace assay::gray_scott {

void generate(Workload& workload, Rng& rng);

}  // namespace assay::gray_scott
