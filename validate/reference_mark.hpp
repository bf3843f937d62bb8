// A reference in a few numbers, for the results.
#pragma once

#include "assay/problem.hpp"
#include "results/results.hpp"

namespace assay {

ReferenceMark mark_of(const Workload& workload, const Expected& expected);

}  // namespace assay
