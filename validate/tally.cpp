#include "validate/tally.hpp"

#include <bit>
#include <cmath>

#include "base/host_memory.hpp"

namespace assay {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

// Calls tally_range(first, end), which returns a Tally, for pieces of [0, size).
template <class TallyRange>
Tally tally_in_pieces(std::int64_t size, const TallyRange& tally_range) {
  Tally total;
#pragma omp parallel if (size > kParallelElements)
  {
    Tally own;
#pragma omp for schedule(static) nowait
    for (std::int64_t first = 0; first < size; first += kParallelElements) {
      own.merge(tally_range(first, std::min(first + kParallelElements, size)));
    }
#pragma omp critical(assay_tally)
    total.merge(own);
  }
  return total;
}

// The power of two at or below |value|.
double binade(double value) {
  return std::bit_cast<double>(std::bit_cast<std::uint64_t>(value) & 0x7FF0000000000000ULL);
}

// The floating elements of one output.
struct Floats {
  std::span<const double> values;
  std::span<const double> bounds;
  std::span<const std::int64_t> or_nan;
  DType type;
  std::int64_t width;
  double ulp_at_one = ulp(type, 1);
  double least_ulp = ulp(type, 0);
  double largest = largest_finite(type);

  double ulp_at(double value) const { return std::max(binade(value) * ulp_at_one, least_ulp); }

  // The error over the bound.
  double share_of_bound(std::int64_t i, double got) const {
    const double want = values[i];
    const double bound = bounds[i];
    const bool may_be_nan = !or_nan.empty() && (or_nan[i / 64] & std::int64_t{1} << i % 64) != 0;
    if (std::isnan(got)) return std::isnan(want) || may_be_nan ? 0 : kInfinity;
    if (may_be_nan && bound == kInfinity) return 0;
    if (got == want) {
      return bound == kBitForBit && std::signbit(got) != std::signbit(want) ? kInfinity : 0;
    }
    if (!std::isfinite(want)) return kInfinity;
    double error = std::abs(got - want);
    // Infinity is what the type makes of everything past its largest value.
    if (std::isinf(got) && std::signbit(got) == std::signbit(want) && bound < kInfinity) {
      error = largest - std::abs(want) + ulp_at(largest) / 2;
      if (error <= 0) return 0;
    }
    return std::isfinite(error) && bound > 0 ? error / bound : kInfinity;
  }

  // All but a finite element within a finite bound. Returns whether it has a finite value to meet.
  bool note_unusual(std::int64_t i, double got, Tally& tally) const {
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
    tally.note(i, used, width);
    if (used > 1 && std::isfinite(want) && got != want && std::abs(got - want) <= ulp_at(want) / 2)
      ++tally.bad_at_best;
    tally.zeros_fail |= !std::isfinite(want);
    return std::isfinite(want);
  }

  template <class T>
  Tally tally_range(std::span<const T> output, std::int64_t first, std::int64_t end) const {
    Tally tally;
    for (std::int64_t i = first; i < end; ++i) {
      const auto got = static_cast<double>(output[i]);
      const double size = std::abs(values[i]);
      const double bound = bounds[i];
      double error = std::abs(got - values[i]);
      if (error <= bound && bound < kInfinity) {
        if (error > tally.worst_used * bound) tally.note(i, error / bound, width);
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

void tally_integer(Tally& tally, std::int64_t i, long double got, long double want, double bound,
                   std::int64_t width) {
  if (bound == kAnything) {
    ++tally.free;
    return;
  }
  if (std::isnan(bound) || std::isnan(want)) tally.unwritten.include({i, i});
  if (bound < 0) tally.negative.include({i, i});
  const auto error = static_cast<double>(std::abs(got - want));
  if (error != 0)
    tally.note(i, std::isfinite(error) && bound > 0 ? error / bound : kInfinity, width);
  if (std::isfinite(error)) tally.max_abs_error = std::max(tally.max_abs_error, error);
  const auto size = static_cast<double>(std::abs(want));
  tally.largest_value = std::max(tally.largest_value, size);
  tally.zeros_fail |= size > bound || bound < 1;
  if (size <= bound) tally.widest_around_zero = std::max(tally.widest_around_zero, bound);
}

// `bounds` is empty where all must match exactly.
Tally tally_integers(const Array& output, const Array& values, std::span<const double> bounds) {
  const std::int64_t width = row_width(values);
  Tally total = tally_in_pieces(values.size(), [&](std::int64_t first, std::int64_t end) {
    Tally tally;
    for (std::int64_t i = first; i < end; ++i) {
      const double bound = bounds.empty() || bounds[i] == kBitForBit ? 0 : bounds[i];
      tally_integer(tally, i, exact_element(output, i), exact_element(values, i), bound, width);
    }
    return tally;
  });
  total.max_ulp_error = total.max_abs_error;
  return total;
}

}  // namespace

void Tally::note(std::int64_t index, double used, std::int64_t width) {
  if (used > worst_used) {
    worst_used = used;
    worst_index = index;
  }
  if (used <= 1) return;
  ++bad;
  rows.include({index / width, index / width});
  columns.include({index % width, index % width});
}

void Tally::merge(const Tally& other) {
  if (other.worst_used > worst_used ||
      (other.worst_used == worst_used && other.worst_index < worst_index)) {
    worst_used = other.worst_used;
    worst_index = other.worst_index;
  }
  max_abs_error = std::max(max_abs_error, other.max_abs_error);
  max_ulp_error = std::max(max_ulp_error, other.max_ulp_error);
  largest_value = std::max(largest_value, other.largest_value);
  widest_around_zero = std::max(widest_around_zero, other.widest_around_zero);
  zeros_fail |= other.zeros_fail;
  bad += other.bad;
  bad_at_best += other.bad_at_best;
  free += other.free;
  rows.include(other.rows);
  columns.include(other.columns);
  unwritten.include(other.unwritten);
  negative.include(other.negative);
}

std::int64_t row_width(const Array& array) {
  return array.shape().empty() ? 1 : array.shape().back();
}

long double exact_element(const Array& array, std::int64_t index) {
  if (array.dtype() != DType::kInt64) return array.get(index);
  return static_cast<long double>(reinterpret_cast<const std::int64_t*>(array.data())[index]);
}

Tally tally_output(const Expected& expected, const std::string& name, DType type,
                   const Array& output) {
  const Array& values = expected.values.at(name);
  std::span<const double> bounds;
  if (is_floating(type) || expected.bounds.contains(name))
    bounds = expected.bounds.at(name).as<double>();
  if (!is_floating(type)) return tally_integers(output, values, bounds);
  Floats floats{values.as<double>(), bounds, {}, type, row_width(values)};
  if (expected.or_nan.contains(name)) floats.or_nan = expected.or_nan.at(name).as<std::int64_t>();
  return visit_any_dtype(output.dtype(), [&]<class T>(T) {
    return tally_in_pieces(values.size(), [&](std::int64_t first, std::int64_t end) {
      return floats.tally_range(output.as<T>(), first, end);
    });
  });
}

}  // namespace assay
