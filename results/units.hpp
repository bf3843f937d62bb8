// The arithmetic units, for limits, charts and headers alike.
#pragma once

#include <map>
#include <string>

#include "results/results.hpp"

namespace assay {

// FLOPs by unit: "fp32", "fp64", and those of Work::unit_flops. Units without any are left out. An
// instruction counts as a fused multiply-add, in both.
std::map<std::string, double> flops_by_unit(const Work& work);
std::map<std::string, double> peaks_by_unit(const Ceilings& ceilings);

// "FP32", "16-bit tensor".
std::string unit_title(const std::string& unit);

}  // namespace assay
