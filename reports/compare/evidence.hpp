// The rules by which times are slower, faster, the same or inconclusive.
#pragma once

#include <vector>

#include "reports/compare/comparison.hpp"

namespace assay {

struct Sensitivity {
  double threshold = 0;  // the least relative change that counts
  double least_s = 0;    // a smaller difference says more about the clock than about the code
  // By how much processes of equal code may differ, where there are too few to show it.
  double unseen_noise = 0;
};

// From one value for each process, and at least one a side.
Evidence evidence_of_processes(const std::vector<double>& before_s,
                               const std::vector<double>& after_s, Sensitivity sensitivity);

// The same of two cases' medians. Between single processes, it also looks at their samples.
Evidence evidence_of_cases(const Measurement& before, const Measurement& after,
                           Sensitivity sensitivity);

// From as many samples on each side, of which those at one position were taken together.
Evidence evidence_of_pairs(const std::vector<double>& before_s, const std::vector<double>& after_s,
                           Sensitivity sensitivity);

}  // namespace assay
