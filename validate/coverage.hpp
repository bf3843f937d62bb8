// Whether bounds that an output met are tight enough for that to mean anything.
#pragma once

#include <vector>

#include "validate/tally.hpp"

namespace assay {

struct TalliedOutput {
  std::string name;
  DType type = DType::kFloat32;
  Shape shape;
  Tally tally;
};

// Counts the elements whose bound takes in zero and is as wide as an ordinary answer. It is
// kUnjudged if they are over 1% of any output, or if zeros would pass for a whole output that is
// clearly not zero. `inputs` and `expected` may hold samples. `freeing` says how a problem lets
// elements hold anything.
Verdict judge_coverage(const Arrays& inputs, const Expected& expected,
                       const std::vector<TalliedOutput>& outputs, std::string_view freeing);

}  // namespace assay
