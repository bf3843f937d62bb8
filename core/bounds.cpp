#include "assay/bounds.hpp"

#include <algorithm>
#include <atomic>
#include <stdexcept>

#include "base/format.hpp"
#include "core/workload.hpp"

namespace assay {

TrackedOutput::TrackedOutput(const Workload& workload, Expected& expected, std::string_view name)
    : type_(array_dtype(find_array(*workload.problem, name), workload.params)),
      kind_(&expected.kind) {
  if (type_ == DType::kFloat4E2M1x2) {
    throw std::logic_error(fmt::format(
        "{} holds pairs of fp4, which have no tracked bound: write them to expected.values", name));
  }
  if (Array& values = expected.values.at(name); values.dtype() != DType::kFloat64) {
    // Halfway between two integers stands for either.
    values = Array(DType::kFloat64, values.shape());
    values.fill_bytes(0xFF);
  }
  values_ = expected.value(name);
  bounds_ = expected.bound(name);
  if (expected.or_nan.contains(name)) or_nan_ = expected.or_nan.at(name).as<std::int64_t>();
}

void TrackedOutput::write(std::int64_t index, double value, double error, bool may_be_nan,
                          bool statistical) const {
  if (index < 0 || index >= std::ssize(values_)) {
    throw std::out_of_range(
        fmt::format("set() was given element {} of an output that has {}", index, values_.size()));
  }
  const BoundKind kind = statistical ? BoundKind::kStatistical : BoundKind::kWorstCase;
  const std::atomic_ref known(*kind_);
  for (BoundKind seen = known; seen < kind && !known.compare_exchange_weak(seen, kind);) {
  }
  if (!is_floating(type_) && std::isfinite(value) && std::isfinite(error)) {
    const double low = std::nearbyint(value - 2 * error);
    const double high = std::nearbyint(value + 2 * error);
    values_[index] = (low + high) / 2;
    bounds_[index] = high - low;
    return;
  }
  if (type_ == DType::kFloat8E8M0 && std::isfinite(value) && std::isfinite(error)) {
    // A gap between scales is as wide as the scale, so a bound of one would allow all lesser ones.
    const auto low = static_cast<double>(Float8E8M0(std::max(value - 2 * error, 0.0)));
    const auto high =
        static_cast<double>(Float8E8M0(std::min(value + 2 * error, largest_finite(type_))));
    values_[index] = (low + high) / 2;
    bounds_[index] = (high - low) / 2;
    return;
  }
  const bool unknown = error == HUGE_VAL;
  // An infinite or NaN value would have to be met exactly, and the NaN of all ones means unwritten.
  if (!std::isfinite(value) && unknown) value = 0;
  values_[index] = std::isnan(value) ? NAN : value;
  bounds_[index] = std::isfinite(value) ? 2 * error + ulp(type_, std::abs(value) + error) : 0;
  if ((may_be_nan || unknown) && !or_nan_.empty()) {
    std::atomic_ref(or_nan_[index / 64]).fetch_or(std::int64_t{1} << index % 64);
  }
}

double largest_magnitude(std::span<const double> values) {
  double most = 0;
  for (const double value : values) most = std::max(most, std::abs(value));
  return most;
}

void use_plain_tolerance(Expected& expected, double rtol, double atol) {
  for (auto& [name, bounds] : expected.bounds) {
    if (!is_floating(expected.values.at(name).dtype())) continue;
    const auto own = bounds.as<double>();
    std::ranges::transform(expected.value(name), own, own.begin(), [&](double value, double bound) {
      return bound == kAnything ? bound : atol + rtol * std::abs(value);
    });
  }
  expected.plain_tolerance = fmt::format("rtol {}, atol {}", rtol, atol);
}

}  // namespace assay
