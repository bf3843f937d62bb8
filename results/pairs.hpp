// What samples that were taken in turn say about the ratio of two times.
#pragma once

#include <optional>
#include <vector>

#include "results/stats.hpp"

namespace assay {

// Finite also for a time of zero, from a clock that is too coarse.
double log_ratio(double new_s, double old_s);

// Each is NEW's time over OLD's, less 1.
struct PairedChange {
  double median = 0;
  std::optional<Interval> bounds;  // each holds 999 times in 1,000; none below ten pairs
  Interval range;
};

// Of as many samples on each side, and at least one.
PairedChange paired_change(const std::vector<double>& before_s, const std::vector<double>& after_s);

}  // namespace assay
