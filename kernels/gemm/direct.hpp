// What `tuned` needs of `direct`.
#pragma once

#include "assay/layouts/gemm.hpp"
#include "assay/register.hpp"

namespace assay::gemm::direct {

// Whether it takes the shape, and should be quicker there than a split of k.
bool suits(const Matrices& p);
Launch launch_of(const Matrices& p);

}  // namespace assay::gemm::direct
