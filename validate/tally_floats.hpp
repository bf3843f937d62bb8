// The rule for a floating element, which the host and a GPU both apply.
#pragma once

#include <bit>
#include <cmath>

#include "assay/bind.hpp"
#include "validate/tally.hpp"

namespace assay {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

// The power of two at or below |value|.
constexpr double binade(double value) {
  return std::bit_cast<double>(std::bit_cast<std::uint64_t>(value) & 0x7FF0000000000000ULL);
}

// The floating elements of one piece.
struct Floats {
  const double* values;
  const double* bounds;
  const std::int64_t* or_nan;  // may be null
  bool unknown_may_be_nan;
  DType type;
  Place place;
  double ulp_at_one = ulp(type, 1);
  double least_ulp = ulp(type, 0);
  double largest = largest_finite(type);

  constexpr double ulp_at(double value) const {
    return std::max(binade(value) * ulp_at_one, least_ulp);
  }

  // The error over the bound.
  ASSAY_HOST_DEVICE double share_of_bound(std::int64_t i, double got) const {
    const double want = values[i];
    const double bound = bounds[i];
    const bool may_be_nan = or_nan != nullptr && (or_nan[i / 64] & std::int64_t{1} << i % 64) != 0;
    if (unknown_may_be_nan && bound == kInfinity) return 0;
    if (std::isnan(got)) return std::isnan(want) || may_be_nan ? 0 : kInfinity;
    if (may_be_nan && bound == kInfinity) return 0;
    if (got == want) {
      return bound == kBitForBit && std::signbit(got) != std::signbit(want) ? kInfinity : 0;
    }
    if (!std::isfinite(want)) return kInfinity;
    double error = std::abs(got - want);
    // Infinity is what the type makes of everything past its largest value.
    if (std::isinf(got) && std::signbit(got) == std::signbit(want)) {
      error = largest - std::abs(want) + ulp_at(largest) / 2;
      if (error <= 0) return 0;
    }
    if (std::isinf(got) && bound == kInfinity) return kInfinity;
    return std::isfinite(error) && bound > 0 ? error / bound : kInfinity;
  }

  // All but a finite element within a finite bound. Returns whether it has a finite value to meet.
  ASSAY_HOST_DEVICE bool note_unusual(std::int64_t i, double got, Tally& tally) const {
    const double want = values[i];
    const double bound = bounds[i];
    if (bound == kAnything) {
      ++tally.free;
      return false;
    }
    // solve_workload() fills with 0xFF, which no arithmetic produces.
    if (std::isfinite(want) ? std::isnan(bound) : std::bit_cast<std::int64_t>(want) == -1) {
      tally.unwritten.include({i, i});
      return false;
    }
    if (std::isfinite(want) && bound < 0 && bound != kBitForBit) tally.negative.include({i, i});
    const double used = share_of_bound(i, got);
    tally.note(i, used, place);
    if (used > 1 && std::isfinite(want) && got != want &&
        std::abs(got - want) <= std::min(ulp_at(want), ulp_at(got)) / 2)
      ++tally.bad_at_best;
    tally.zeros_fail |= !std::isfinite(want);
    return std::isfinite(want);
  }

  template <class T>
  ASSAY_HOST_DEVICE Tally tally_range(const T* output, std::int64_t first, std::int64_t end,
                                      std::int64_t step) const {
    Tally tally;
    for (std::int64_t i = first; i < end; i += step) {
      const auto got = static_cast<double>(output[i]);
      const double size = std::abs(values[i]);
      const double bound = bounds[i];
      double error = std::abs(got - values[i]);
      if (error <= bound && bound < kInfinity) {
        if (error > tally.worst_used * bound) tally.note(i, error / bound, place);
      } else {
        if (!note_unusual(i, got, tally)) continue;
        if (!std::isfinite(error)) error = 0;
      }
      tally.largest_value = std::max(tally.largest_value, size);
      if (size > std::max(bound, 0.0)) {
        tally.zeros_fail = true;
      } else {
        tally.widest_around_zero = std::max(tally.widest_around_zero, bound);
      }
      tally.max_abs_error = std::max(tally.max_abs_error, error);
      if (error > tally.max_ulp_error * ulp_at(size)) tally.max_ulp_error = error / ulp_at(size);
    }
    return tally;
  }
};

// All of its arrays are on the current GPU.
Tally tally_on_gpu(const Floats& floats, const double* output, std::int64_t count);

}  // namespace assay
