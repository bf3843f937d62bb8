#include "bench/more_pairs.hpp"

#include <algorithm>
#include <cmath>

#include "results/pairs.hpp"

namespace assay {

int more_pairs(const std::vector<double>& before_s, const std::vector<double>& after_s,
               double threshold, double budgets_spent) {
  // Doubling looks at the evidence only a few times, so it adds little to the risk of a false
  // alarm.
  constexpr int kMostPairs = 1000;
  constexpr int kMostPairsOverBudget = 150;
  constexpr double kMostBudgets = 3;
  constexpr double kSmallSlowdown = 0.03;
  constexpr double kLargeSlowdown = 0.1;
  const auto taken = static_cast<int>(before_s.size());
  if (taken == 0 || after_s.size() != before_s.size()) return 0;
  const PairedChange change = paired_change(before_s, after_s);
  const Interval bounds = change.bounds.value_or(change.range);
  const bool is_decided = std::abs(change.median) < threshold
                              ? bounds.high < std::max(threshold, kSmallSlowdown)
                              : std::max(bounds.low, -bounds.high) > threshold / 2;
  if (is_decided) return 0;
  if (budgets_spent < kMostBudgets && taken < kMostPairs) return taken;
  return bounds.high > std::max(threshold, kLargeSlowdown) && taken < kMostPairsOverBudget ? taken
                                                                                           : 0;
}

}  // namespace assay
