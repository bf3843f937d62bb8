// The solver of `resident`, for pic_field too.
#pragma once

#include "assay/layouts/jacobi.hpp"
#include "assay/variant.hpp"

namespace assay::jacobi {

constexpr int kMaxResidentCells = 4096;

// `system.first` may be `system.last`.
void solve_resident(const System& system, Stream stream);

}  // namespace assay::jacobi
