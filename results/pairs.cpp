#include "results/pairs.hpp"

#include <algorithm>
#include <cmath>

#include "results/shift.hpp"

namespace assay {

double log_ratio(double new_s, double old_s) {
  const auto finite = [](double time_s) { return std::clamp(time_s, 1e-100, 1e100); };
  return std::log(finite(new_s) / finite(old_s));
}

PairedChange paired_change(const std::vector<double>& before_s,
                           const std::vector<double>& after_s) {
  constexpr double kRisk = 0.001;  // pairs are cheap, and ten of them give this
  std::vector<double> log_ratios(before_s.size());
  std::ranges::transform(after_s, before_s, log_ratios.begin(), log_ratio);
  const auto [least, most] = std::ranges::minmax(log_ratios);
  PairedChange change{std::expm1(median(log_ratios)), {}, {std::expm1(least), std::expm1(most)}};
  if (const auto bounds = paired_shift_bounds(log_ratios, kRisk))
    change.bounds = {std::expm1(bounds->low), std::expm1(bounds->high)};
  return change;
}

}  // namespace assay
