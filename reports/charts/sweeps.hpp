// Finding the size sweeps among a problem's workloads.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "reports/report.hpp"

namespace assay {

// Workloads that differ in one numeric parameter, or only in integers that change their size.
struct SizeSweep {
  std::string param;                                // empty where the size is the working set
  std::map<double, const WorkloadEntries*> points;  // by size; at least two
};

// Whether two neighbours of much the same size differ in shape, as a thin and a deep product do. A
// line through them would show a cliff that is not there.
bool mixes_shapes(const SizeSweep& sweep);

// At most `most`: those along a parameter first, and the longest first. Each holds two workloads or
// more that those before it lack.
std::vector<SizeSweep> size_sweeps(const ProblemEntries& problem, std::size_t most);

}  // namespace assay
