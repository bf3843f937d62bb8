// How the solutions of other projects' problems did, over all their workloads.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "results/results.hpp"

namespace assay {

// "3 of 7 solutions right (43%), 1 right and faster than the baseline (14%)", and which of them
// only call the reference's operations. None without a solution that ran.
std::vector<std::string> solution_lines(const Results& results);

}  // namespace assay
