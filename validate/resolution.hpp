// How fine the check of each output is.
#pragma once

#include <map>
#include <string>

#include "assay/problem.hpp"

namespace assay {

// For each floating output that is not all zeros: the least error, as a share of every element,
// that would be caught. It is never finer than the output's own type.
std::map<std::string, double> resolution_of(const Workload& workload, const Expected& expected);

}  // namespace assay
