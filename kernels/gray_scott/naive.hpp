// The launches of `naive`, which `graph` records.
#pragma once

#include "assay/layouts/gray_scott.hpp"
#include "assay/variant.hpp"

namespace assay::gray_scott {

void launch_naive(const Planar& p, Stream stream);

}  // namespace assay::gray_scott
