#include "core/elementwise.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

#include "core/format.hpp"
#include "core/host_memory.hpp"
#include "core/text.hpp"
#include "core/workload.hpp"

namespace assay {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
// An output is clearly non-zero when its largest element is this share of the answer's scale.
constexpr double kClearShare = 0x1p-10;

struct Range {
  std::int64_t first = std::numeric_limits<std::int64_t>::max();
  std::int64_t last = -1;

  void include(const Range& other) {
    first = std::min(first, other.first);
    last = std::max(last, other.last);
  }
};

// What one pass over an output finds.
struct Tally {
  double worst_used = 0;
  std::int64_t worst_index = 0;
  double max_abs_error = 0;
  double max_ulp_error = 0;
  double largest_value = 0;
  bool zeros_fail = false;
  bool bound_missing = false;
  std::int64_t bad = 0;
  Range rows;  // of the bad elements; a row is one run along the last axis
  Range columns;

  void note(std::int64_t index, double used, std::int64_t width) {
    if (used > worst_used) {
      worst_used = used;
      worst_index = index;
    }
    if (used <= 1) return;
    ++bad;
    rows.include({index / width, index / width});
    columns.include({index % width, index % width});
  }

  void merge(const Tally& other) {
    if (other.worst_used > worst_used ||
        (other.worst_used == worst_used && other.worst_index < worst_index)) {
      worst_used = other.worst_used;
      worst_index = other.worst_index;
    }
    max_abs_error = std::max(max_abs_error, other.max_abs_error);
    max_ulp_error = std::max(max_ulp_error, other.max_ulp_error);
    largest_value = std::max(largest_value, other.largest_value);
    zeros_fail |= other.zeros_fail;
    bound_missing |= other.bound_missing;
    bad += other.bad;
    rows.include(other.rows);
    columns.include(other.columns);
  }
};

std::int64_t row_width(const Array& array) {
  return array.shape().empty() ? 1 : array.shape().back();
}

template <class Visit>
Tally tally_each(std::int64_t size, const Visit& visit) {
  Tally total;
#pragma omp parallel if (size > kParallelElements)
  {
    Tally own;
#pragma omp for schedule(static) nowait
    for (std::int64_t i = 0; i < size; ++i) visit(i, own);
#pragma omp critical(assay_tally)
    total.merge(own);
  }
  return total;
}

// The error over the bound.
double share_of_bound(double got, double want, double bound) {
  if (std::isnan(want)) return std::isnan(got) ? 0 : kInfinity;
  if (got == want) {
    return bound == kBitForBit && std::signbit(got) != std::signbit(want) ? kInfinity : 0;
  }
  const double error = std::abs(got - want);
  return std::isfinite(error) && bound > 0 ? error / bound : kInfinity;
}

// The power of two at or below |value|.
double binade(double value) {
  return std::bit_cast<double>(std::bit_cast<std::uint64_t>(value) & 0x7FF0000000000000ULL);
}

template <class T>
Tally tally_floats(std::span<const T> output, const Array& values, const Array& bounds,
                   DType type) {
  const auto want = values.as<double>();
  const auto bound = bounds.as<double>();
  const std::int64_t width = row_width(values);
  const double ulp_at_one = ulp(type, 1);
  const double least_ulp = ulp(type, 0);
  return tally_each(values.size(), [&](std::int64_t i, Tally& tally) {
    const auto got = static_cast<double>(output[i]);
    if (!std::isfinite(want[i])) {
      tally.zeros_fail = true;
      // solve_workload() fills with 0xFF, which no arithmetic produces.
      tally.bound_missing |= std::bit_cast<std::int64_t>(want[i]) == -1;
    } else if (std::isnan(bound[i])) {
      tally.bound_missing = true;
      return;
    } else {
      tally.largest_value = std::max(tally.largest_value, std::abs(want[i]));
      tally.zeros_fail |= std::abs(want[i]) > std::max(bound[i], 0.0);
    }
    tally.note(i, share_of_bound(got, want[i], bound[i]), width);
    if (const double error = std::abs(got - want[i]); std::isfinite(error)) {
      tally.max_abs_error = std::max(tally.max_abs_error, error);
      tally.max_ulp_error =
          std::max(tally.max_ulp_error, error / std::max(binade(want[i]) * ulp_at_one, least_ulp));
    }
  });
}

// Long double holds every int64 exactly.
long double exact(const Array& array, std::int64_t index) {
  if (array.dtype() != DType::kInt64) return array.get(index);
  return static_cast<long double>(reinterpret_cast<const std::int64_t*>(array.data())[index]);
}

Tally tally_integers(const Array& output, const Array& values) {
  const std::int64_t width = row_width(values);
  Tally total = tally_each(values.size(), [&](std::int64_t i, Tally& tally) {
    const auto error = static_cast<double>(std::abs(exact(output, i) - exact(values, i)));
    tally.note(i, error == 0 ? 0 : kInfinity, width);
    if (std::isfinite(error)) tally.max_abs_error = std::max(tally.max_abs_error, error);
  });
  total.max_ulp_error = total.max_abs_error;
  total.zeros_fail = true;
  return total;
}

std::string describe_range(const Range& range, std::int64_t extent, std::string_view noun) {
  if (range.first == 0 && range.last == extent - 1) return "";
  if (range.first != range.last) return fmt::format("{}s {} to {}", noun, range.first, range.last);
  if (range.first == 0) return fmt::format("the first {}", noun);
  if (range.first == extent - 1) return fmt::format("the last {}", noun);
  return fmt::format("{} {}", noun, range.first);
}

std::string describe_place(const Tally& tally, const Array& output) {
  if (output.size() == 1 || tally.bad == output.size()) return "";
  const std::int64_t width = row_width(output);
  const std::string rows = describe_range(tally.rows, output.size() / width, "row");
  const std::string columns =
      describe_range(tally.columns, width, output.shape().size() == 1 ? "element" : "column");
  if (rows.empty() && columns.empty()) return ", spread over the array";
  return fmt::format(", all in {}{}{}", rows, rows.empty() || columns.empty() ? "" : " and ",
                     columns);
}

std::string describe_element(const Array& array, std::int64_t index) {
  if (!is_floating(array.dtype())) return fmt::format("{:.0f}", exact(array, index));
  return fmt::format("{:.{}g}", array.get(index), array.dtype() == DType::kFloat64 ? 17 : 9);
}

bool is_poison(const Array& array, std::int64_t index) {
  const std::uint64_t poison = ~std::uint64_t{0};
  const int bytes = dtype_bytes(array.dtype());
  return std::memcmp(array.data() + index * bytes, &poison, bytes) == 0;
}

std::string describe_failure(const std::string& name, const Tally& tally, const Array& output,
                             const Expected& expected) {
  const std::int64_t worst = tally.worst_index;
  const double bound = expected.bounds.contains(name) ? expected.bounds.at(name).get(worst) : 0;
  std::string hint;
  if (is_poison(output, worst)) {
    hint =
        " (all ones, like the poison: never written, taken from memory that was never written, or "
        "written on another stream)";
  } else if (std::isnan(output.get(worst))) {
    hint = " (perhaps from scratch that was never written, or from outside a buffer)";
  }
  return fmt::format("{}: {} of {} outside the bound{}; the worst is {}{} = {}{}, expected {}, {}",
                     name, tally.bad, counted(output.size(), "element"),
                     describe_place(tally, output), name, format_index(output.shape(), worst),
                     describe_element(output, worst), hint,
                     describe_element(expected.values.at(name), worst),
                     bound > 0 ? fmt::format("bound {:.3g}", bound) : "exactly");
}

struct Judged {
  const ArraySpec* spec;
  Tally tally;
};

// Why bounds that an output met prove nothing; empty if they do.
std::string why_unjudged(const std::vector<Judged>& judged, const Params& params, double scale) {
  if (scale == 0) {
    for (const Judged& one : judged) scale = std::max(scale, one.tally.largest_value);
  }
  for (const auto& [spec, tally] : judged) {
    const DType type = array_dtype(*spec, params);
    const double smallest_normal = ulp(type, 0) / ulp(type, 1);
    if (!tally.zeros_fail &&
        tally.largest_value >= std::max(scale * kClearShare, smallest_normal)) {
      return fmt::format("the bound on {} is so wide that zeros would pass for values up to {:.3g}",
                         spec->name, tally.largest_value);
    }
  }
  return "";
}

}  // namespace

Verdict judge_elements(const Workload& workload, const Expected& expected, const Arrays& outputs) {
  Verdict verdict;
  std::vector<Judged> judged;
  for (const ArraySpec& spec : workload.problem->arrays) {
    if (!spec.is_output()) continue;
    const Array& values = expected.values.at(spec.name);
    const Array& output = outputs.at(spec.name);
    if (output.shape() != values.shape()) {
      return {Status::kWrong,
              fmt::format("{} has the shape {}, expected {}", spec.name,
                          format_shape(output.shape()), format_shape(values.shape())),
              kInfinity};
    }
    const DType type = array_dtype(spec, workload.params);
    const auto floats = [&]<class T>(T) {
      return tally_floats(output.as<T>(), values, expected.bounds.at(spec.name), type);
    };
    const Tally tally =
        is_floating(type) ? visit_dtype(output.dtype(), floats) : tally_integers(output, values);
    if (tally.bound_missing) {
      return {
          Status::kUnjudged,
          fmt::format("the reference left elements of {} without a value or a bound", spec.name)};
    }
    Verdict own{Status::kPass, "", tally.worst_used, tally.max_abs_error, tally.max_ulp_error};
    if (tally.bad > 0) {
      own.status = Status::kWrong;
      own.reason = describe_failure(spec.name, tally, output, expected);
    }
    verdict = combined(verdict, own);
    judged.push_back({&spec, tally});
  }
  if (verdict.status != Status::kPass) return verdict;
  verdict.reason = why_unjudged(judged, workload.params, expected.scale);
  if (!verdict.reason.empty()) verdict.status = Status::kUnjudged;
  return verdict;
}

Verdict judge_outputs(const Workload& workload, const Expected& expected, const Arrays& outputs) {
  const auto& judge = workload.problem->judge;
  return judge ? judge(workload, expected, outputs) : judge_elements(workload, expected, outputs);
}

}  // namespace assay
