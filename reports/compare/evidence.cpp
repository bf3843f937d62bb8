#include "reports/compare/evidence.hpp"

#include <algorithm>
#include <cmath>

#include "base/format.hpp"
#include "results/pairs.hpp"
#include "results/shift.hpp"

namespace assay {
namespace {

// The chance that a bound is wrong. Processes are dear, and three a side can give no less.
constexpr double kRiskOfProcesses = 0.05;

bool is_within(double relative, double threshold) {
  return relative == 0 || std::abs(relative) < threshold;
}

Evidence undecided(Evidence evidence, std::string reason) {
  evidence.change = Change::kInconclusive;
  evidence.reason = std::move(reason);
  return evidence;
}

Evidence beyond_the_clock(Evidence evidence, double difference_s, Sensitivity sensitivity) {
  if (difference_s >= sensitivity.least_s) return evidence;
  return undecided(evidence,
                   fmt::format("the difference is under {:g} µs", sensitivity.least_s * 1e6));
}

// The median must be beyond the threshold, and its nearer bound beyond `margin`.
Evidence bounded_change(double relative, Interval bounds, double old_s, double margin,
                        Sensitivity sensitivity) {
  Evidence evidence{.relative = relative, .bounds = bounds};
  if (is_within(relative, sensitivity.threshold)) return evidence;
  if ((relative > 0 ? bounds.low : -bounds.high) <= margin) {
    return undecided(evidence,
                     fmt::format("the noise allows a change of under {:g}%", 100 * margin));
  }
  evidence.change = relative > 0 ? Change::kSlower : Change::kFaster;
  // From a time of zero, any change is an enormous ratio.
  return beyond_the_clock(evidence, std::abs(relative) * std::max(old_s, 1e-100), sensitivity);
}

Evidence evidence_of_ranks(const std::vector<double>& before_s, const std::vector<double>& after_s,
                           Sensitivity sensitivity) {
  std::vector<double> log_ratios;
  log_ratios.reserve(before_s.size() * after_s.size());
  for (const double old_s : before_s) {
    for (const double new_s : after_s) log_ratios.push_back(log_ratio(new_s, old_s));
  }
  const Interval bounds =
      independent_shift_bounds(log_ratios, before_s.size(), kRiskOfProcesses).value();
  return bounded_change(std::expm1(median(log_ratios)),
                        {std::expm1(bounds.low), std::expm1(bounds.high)}, median(before_s),
                        sensitivity.threshold / 2, sensitivity);
}

// The rule is about the two values, one of each side, that are the closest to each other.
Evidence evidence_of_extremes(const std::vector<double>& before_s,
                              const std::vector<double>& after_s, Sensitivity sensitivity) {
  const double old_s = median(before_s);
  const double new_s = median(after_s);
  Evidence evidence{.relative = new_s / old_s - 1};
  if (new_s == old_s || std::abs(new_s - old_s) < sensitivity.threshold * old_s) return evidence;
  const bool is_slower = new_s > old_s;
  const double quick_s = std::ranges::max(is_slower ? before_s : after_s);
  const double slow_s = std::ranges::min(is_slower ? after_s : before_s);
  if (slow_s - quick_s < sensitivity.threshold * (is_slower ? quick_s : slow_s))
    return undecided(evidence, "not every new median is beyond every old one by the threshold");
  if (slow_s - quick_s < sensitivity.unseen_noise * quick_s) {
    return undecided(evidence, fmt::format("with under three runs a side, {:g}% may be noise",
                                           100 * sensitivity.unseen_noise));
  }
  evidence.change = is_slower ? Change::kSlower : Change::kFaster;
  return beyond_the_clock(evidence, slow_s - quick_s, sensitivity);
}

bool quartiles_overlap(const std::vector<double>& first_s, const std::vector<double>& second_s) {
  const Interval first = interquartile_range(first_s);
  const Interval second = interquartile_range(second_s);
  return first.high >= second.low && second.high >= first.low;
}

}  // namespace

Evidence evidence_of_processes(const std::vector<double>& before_s,
                               const std::vector<double>& after_s, Sensitivity sensitivity) {
  return std::min(before_s.size(), after_s.size()) >= 3
             ? evidence_of_ranks(before_s, after_s, sensitivity)
             : evidence_of_extremes(before_s, after_s, sensitivity);
}

Evidence evidence_of_cases(const Measurement& before, const Measurement& after,
                           Sensitivity sensitivity) {
  Evidence evidence = evidence_of_processes(before.medians_s, after.medians_s, sensitivity);
  const bool changed = evidence.change == Change::kSlower || evidence.change == Change::kFaster;
  if (!changed || before.medians_s.size() > 1 || after.medians_s.size() > 1) return evidence;
  const std::vector<double>& old_s = before.result->samples_s;
  const std::vector<double>& new_s = after.result->samples_s;
  if (quartiles_overlap(old_s, new_s))
    return undecided(evidence, "the interquartile ranges overlap");
  if (old_s.empty() || new_s.empty()) return evidence;
  // A disturbance only adds time, and so moves these the least.
  const auto [quick_s, slow_s] = std::minmax({std::ranges::min(old_s), std::ranges::min(new_s)});
  if (slow_s - quick_s >= sensitivity.unseen_noise * quick_s) return evidence;
  return undecided(evidence, fmt::format("the fastest samples are within {:g}%",
                                         100 * sensitivity.unseen_noise));
}

Evidence evidence_of_pairs(const std::vector<double>& before_s, const std::vector<double>& after_s,
                           Sensitivity sensitivity) {
  const PairedChange change = paired_change(before_s, after_s);
  // A slow kernel gets few samples, and must not pass for that if it takes twice as long.
  const double wide_margin = std::max(sensitivity.threshold, kDefaultThreshold);
  Evidence evidence =
      bounded_change(change.median, change.bounds.value_or(change.range), median(before_s),
                     change.bounds ? sensitivity.threshold / 2 : wide_margin, sensitivity);
  evidence.pairs = before_s.size();
  if (!change.bounds) {
    evidence.bounds.reset();
    if (evidence.change == Change::kInconclusive) evidence.reason += "; take --samples 10 or more";
  }
  return evidence;
}

}  // namespace assay
