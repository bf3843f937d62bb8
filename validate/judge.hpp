// Comparing every element of an output with the reference, under its own bound.
#pragma once

#include "assay/problem.hpp"

namespace assay {

// The problem's own judge, or judge_elements().
Verdict judge_outputs(const Workload& workload, const Expected& expected, const Arrays& outputs);

// kUnjudged, with a reason that blames the problem and not the variant.
Verdict problems_mistake(std::string_view what);

}  // namespace assay
