// When two versions of a variant have been sampled enough.
#pragma once

#include <vector>

namespace assay {

// How many further pairs to take: as many again while those so far leave it open whether the time
// has changed by `threshold`, and otherwise none. `budgets_spent` is the time that further pairs
// have taken, over the budget of the first. No budget stops it while a large slowdown is possible.
int more_pairs(const std::vector<double>& before_s, const std::vector<double>& after_s,
               double threshold, double budgets_spent);

}  // namespace assay
