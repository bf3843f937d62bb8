// Statistics of timing samples. None of these accepts an empty set.
#pragma once

#include <vector>

namespace assay {

struct Interval {
  double low = 0;
  double high = 0;
};

// Interpolates linearly between ranks, as NumPy does by default.
double quantile(std::vector<double> samples, double q);
double median(const std::vector<double>& samples);
Interval interquartile_range(const std::vector<double>& samples);

double sample_mean(const std::vector<double>& samples);
// The standard deviation, of two samples or more.
double sample_deviation(const std::vector<double>& samples);

// Holds the true median with at least 95% confidence, whatever the distribution. With fewer than
// six samples no interval can, and this is their range.
Interval median_interval(std::vector<double> samples);

}  // namespace assay
