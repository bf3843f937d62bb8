#include "reports/charts/scale.hpp"

#include <algorithm>
#include <cmath>

namespace assay {
namespace {

constexpr double kSqueezedShare = 0.3;  // of a scale of ratios

// Each of `digits` times every `stride`-th power of ten, from `low` to `high`.
std::vector<double> round_values(double low, double high, const std::vector<double>& digits,
                                 int stride) {
  std::vector<double> values;
  for (auto power = static_cast<int>(std::floor(std::log10(low))); power <= std::log10(high);
       ++power) {
    if (power % stride != 0) continue;
    for (const double digit : digits) {
      const double value = digit * std::pow(10, power);
      if (value >= low && value <= high) values.push_back(value);
    }
  }
  return values;
}

std::vector<double> logarithmic_ticks(double low, double high, double decades) {
  constexpr double kMostTicks = 7;
  return round_values(low, high,
                      decades < 3 ? std::vector<double>{1, 2, 5} : std::vector<double>{1},
                      std::max(1, static_cast<int>(std::ceil(decades / kMostTicks))));
}

double logarithmic_share(double value, double low, double high) {
  return std::log(value / low) / std::log(high / low);
}

}  // namespace

Scale::Scale(const std::vector<double>& values, bool logarithmic) {
  const auto [least, most] = std::ranges::minmax(values);
  logarithmic_ = logarithmic && least > 0;
  if (logarithmic_) {
    make_logarithmic(least, most);
  } else {
    make_linear(std::min(least, 0.0), std::max(most, 0.0));
  }
}

void Scale::make_linear(double least, double most) {
  constexpr double kMostSteps = 5;
  if (least == most) most = 1;
  most *= 1.08;  // keeps the highest mark off the frame
  const double rough = (most - least) / kMostSteps;
  double step = std::pow(10, std::floor(std::log10(rough)));
  for (const double factor : {2.0, 2.5, 2.0}) {  // 1, 2, 5, 10
    if (step < rough) step *= factor;
  }
  const auto first = static_cast<int>(std::floor(least / step));
  const auto last = static_cast<int>(std::ceil(most / step));
  for (int i = first; i <= last; ++i) ticks_.push_back(i * step);
  low_ = ticks_.front();
  high_ = ticks_.back();
}

void Scale::make_logarithmic(double least, double most) {
  const double decades = std::log10(most / least);
  const double margin = std::pow(10, std::max(0.06 * decades, 0.25 - decades / 4));
  low_ = least / margin;
  high_ = most * margin;
  ticks_ = logarithmic_ticks(low_, high_, decades);
}

Scale Scale::of_ratios(const std::vector<double>& ratios) {
  constexpr double kKnee = 0.5;
  constexpr double kMostSqueezedTicks = 3;
  const auto [least, most] = std::ranges::minmax(ratios);
  Scale scale;
  scale.logarithmic_ = true;
  scale.low_ = std::min(least, 1.0) / 1.3;
  scale.high_ = std::max(most, 1.0) * 1.3;
  if (logarithmic_share(kKnee, scale.low_, scale.high_) > kSqueezedShare) {
    scale.knee_ = kKnee;
    scale.low_ = least / std::pow(kKnee / least, 0.1);  // keeps the lowest mark off the frame
    const double stride = std::ceil(-std::log10(scale.low_) / (kMostSqueezedTicks + 1));
    scale.ticks_ = round_values(scale.low_, kKnee, {1}, static_cast<int>(stride));
  }
  const double from = std::max(scale.low_, scale.knee_);
  const double decades = std::log10(scale.high_ / from);
  const std::vector<double> above =
      decades < 1 ? round_values(from, scale.high_, {1, 1.25, 1.5, 2, 3, 5, 8}, 1)
                  : logarithmic_ticks(from, scale.high_, decades);
  scale.ticks_.insert(scale.ticks_.end(), above.begin(), above.end());
  return scale;
}

double Scale::share(double value) const {
  if (knee_ > 0) {
    return value < knee_ ? kSqueezedShare * logarithmic_share(value, low_, knee_)
                         : std::lerp(kSqueezedShare, 1.0, logarithmic_share(value, knee_, high_));
  }
  if (logarithmic_) return logarithmic_share(value, low_, high_);
  return (value - low_) / (high_ - low_);
}

bool is_plottable(double value) {
  return value == 0 || (std::abs(value) > 1e-100 && std::abs(value) < 1e100);
}

}  // namespace assay
