#include "results/stats.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <stdexcept>

namespace assay {
namespace {

void sort_samples(std::vector<double>& samples) {
  if (samples.empty()) throw std::logic_error("there are no samples to take a statistic of");
  std::ranges::sort(samples);
}

double sorted_quantile(const std::vector<double>& sorted, double q) {
  const double rank = std::clamp(q, 0.0, 1.0) * static_cast<double>(sorted.size() - 1);
  const auto below = static_cast<std::size_t>(rank);
  const std::size_t above = std::min(below + 1, sorted.size() - 1);
  return std::lerp(sorted[below], sorted[above], rank - std::floor(rank));
}

// How many of `count` samples the interval may leave out at each end. The number of samples below
// the true median is binomial with p = 1/2, and each tail may hold 2.5%.
std::size_t samples_left_out(std::size_t count) {
  constexpr double kTail = 0.025;
  // In logarithms, since 2^-count itself can underflow.
  double log_term = -static_cast<double>(count) * std::numbers::ln2;
  double tail = std::exp(log_term);
  for (std::size_t k = 1; k < count; ++k) {
    log_term += std::log(static_cast<double>(count - k + 1) / static_cast<double>(k));
    tail += std::exp(log_term);
    if (tail > kTail) return k - 1;
  }
  return 0;
}

}  // namespace

double quantile(std::vector<double> samples, double q) {
  sort_samples(samples);
  return sorted_quantile(samples, q);
}

double median(const std::vector<double>& samples) { return quantile(samples, 0.5); }

Interval interquartile_range(const std::vector<double>& samples) {
  std::vector<double> sorted = samples;
  sort_samples(sorted);
  return {sorted_quantile(sorted, 0.25), sorted_quantile(sorted, 0.75)};
}

double sample_mean(const std::vector<double>& samples) {
  return std::accumulate(samples.begin(), samples.end(), 0.0) / static_cast<double>(samples.size());
}

double sample_deviation(const std::vector<double>& samples) {
  const double mean = sample_mean(samples);
  double squares = 0;
  for (const double sample : samples) squares += (sample - mean) * (sample - mean);
  return std::sqrt(squares / static_cast<double>(samples.size() - 1));
}

Interval median_interval(std::vector<double> samples) {
  sort_samples(samples);
  const std::size_t left_out = samples_left_out(samples.size());
  return {samples[left_out], samples[samples.size() - 1 - left_out]};
}

}  // namespace assay
