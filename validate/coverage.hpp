// Whether bounds that an output met are tight enough for that to mean anything.
#pragma once

#include <vector>

#include "validate/tally.hpp"

namespace assay {

struct TalliedOutput {
  const ArraySpec* spec;
  Tally tally;
};

// Counts the elements whose bound takes in zero and is as wide as an ordinary answer. It is
// kUnjudged if they are over 1% of any output, or if zeros would pass for a whole output that is
// clearly not zero.
Verdict judge_coverage(const Workload& workload, const Expected& expected,
                       const std::vector<TalliedOutput>& outputs);

}  // namespace assay
