// By how much one set of values lies above another, with bounds that come from ranks alone.
#pragma once

#include <optional>
#include <vector>

#include "results/stats.hpp"

namespace assay {

// Each end of the bounds is one-sided: the true shift lies beyond it with a chance of at most
// `risk`. Too few values give no bounds.

// Of two independent samples (Hodges and Lehmann, from the test of Mann and Whitney).
// `differences` holds every value of one less every value of the other, which has `count` values.
std::optional<Interval> independent_shift_bounds(std::vector<double> differences, std::size_t count,
                                                 double risk);

// Of the differences within pairs (from Wilcoxon's signed-rank test). Where the two members of a
// pair are alike but for the shift, their difference is symmetric, which is all that this needs.
std::optional<Interval> paired_shift_bounds(std::vector<double> differences, double risk);

}  // namespace assay
