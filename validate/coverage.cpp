#include "validate/coverage.hpp"

#include <cmath>

#include "base/format.hpp"
#include "base/host_memory.hpp"
#include "base/text.hpp"

namespace assay {
namespace {

// A value is clearly not zero when it is this share of the answer's scale.
constexpr double kClearShare = 0x1p-10;
constexpr double kMostUncheckedShare = 0.01;

// The median size of the finite elements that are not zero, from a sample; 0 if there are none.
double typical_size(const Array& array) {
  constexpr std::int64_t kSample = 4096;
  std::vector<double> sizes;
  Rng rng(1);
  for (std::int64_t i = 0; i < std::min(kSample, array.size()); ++i) {
    const auto at =
        array.size() > kSample ? static_cast<std::int64_t>(rng.next() % array.size()) : i;
    if (const double size = std::abs(array.get(at)); std::isfinite(size) && size > 0)
      sizes.push_back(size);
  }
  if (sizes.empty()) return 0;
  const auto middle = sizes.begin() + (std::ssize(sizes) - 1) / 2;
  std::ranges::nth_element(sizes, middle);
  return *middle;
}

// Below this, a value is zero up to rounding. Where the problem states no scale, the largest value
// stands for it, as for the one peak of a spectrum; but a stray huge one excuses no bound that is
// as wide as the input.
double noise_level(const Arrays& inputs, const Expected& expected, double largest) {
  if (expected.scale != 0) return expected.scale * kClearShare;
  double input = 0;
  for (const auto& [name, array] : inputs) {
    if (is_floating(array.dtype())) input = std::max(input, typical_size(array));
  }
  // An answer of nothing but zeros has only its input to be measured against.
  if (largest == 0) return (input > 0 ? input : 1) * kClearShare;
  return std::min(largest * kClearShare, input > 0 ? input : HUGE_VAL);
}

std::int64_t count_unchecked(const Array& values, std::span<const double> bounds, double ordinary) {
  std::int64_t count = 0;
#pragma omp parallel for reduction(+ : count) if (values.size() > kParallelElements)
  for (std::int64_t i = 0; i < values.size(); ++i) {
    if (2 * bounds[i] < ordinary) continue;
    const double size = std::abs(values.get(i));
    count += std::isfinite(size) && size <= bounds[i] ? 1 : 0;
  }
  return count;
}

}  // namespace

Verdict judge_coverage(const Arrays& inputs, const Expected& expected,
                       const std::vector<TalliedOutput>& outputs, std::string_view freeing) {
  double largest_of_all = 0;
  std::int64_t elements = 0;
  std::int64_t free = 0;
  for (const auto& [name, type, shape, tally] : outputs) {
    if (is_floating(type)) largest_of_all = std::max(largest_of_all, tally.largest_value);
    elements += element_count(shape);
    free += tally.free;
  }
  if (free > 0 && free == elements) {
    return {Status::kUnjudged, "the problem lets every element hold anything"};
  }

  Verdict verdict;
  const auto refuse = [&verdict](const std::string& reason) {
    verdict = combined(verdict, {Status::kUnjudged, reason});
  };
  for (const auto& [name, type, shape, tally] : outputs) {
    if (tally.widest_around_zero == 0) continue;
    const Array& values = expected.values.at(name);
    // An output that is all about zero is measured against the others.
    const double largest = tally.zeros_fail ? tally.largest_value : largest_of_all;
    const double least = is_floating(type) ? ulp(type, 0) / ulp(type, 1) : 2;
    const double noise = std::max(noise_level(inputs, expected, largest), least);
    if (!tally.zeros_fail && tally.largest_value >= noise) {
      refuse(fmt::format("the bound on {} is so wide that zeros would pass for values up to {:.3g}",
                         name, tally.largest_value));
    }
    const double ordinary = std::max(typical_size(values), noise);
    if (2 * tally.widest_around_zero < ordinary) continue;
    const std::int64_t size = element_count(shape);
    const std::int64_t unchecked =
        std::llround(static_cast<double>(
                         count_unchecked(values, expected.bounds.at(name).as<double>(), ordinary)) *
                     (static_cast<double>(size) / static_cast<double>(values.size())));
    verdict.unchecked += unchecked;
    const std::int64_t wanted = size - tally.free;
    if (static_cast<double>(unchecked) > kMostUncheckedShare * static_cast<double>(wanted)) {
      refuse(fmt::format(
          "the bound says nothing about {} of the {} of {}: it is infinite there, or as wide as an "
          "ordinary answer ({:.3g}). Elements that may hold anything {}",
          unchecked, counted(wanted, "element"), name, ordinary, freeing));
    }
  }
  return verdict;
}

}  // namespace assay
