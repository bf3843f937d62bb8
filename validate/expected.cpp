// Running a problem's reference.
#include <algorithm>

#include "base/format.hpp"
#include "base/host_memory.hpp"
#include "core/workload.hpp"
#include "validate/judge.hpp"

namespace assay {
namespace {

// What integer values hold before solve(). Any can be an answer, so one that stays is tried again.
constexpr std::uint8_t kUnsolved = 0xA5;
constexpr std::uint8_t kUnsolvedAgain = 0x5A;

Array filled(DType type, Shape shape, std::uint8_t byte) {
  Array array(type, std::move(shape));
  array.fill_bytes(byte);
  return array;
}

Expected solved_over(const Workload& workload, std::uint8_t integer_byte) {
  Expected expected;
  for (const ArraySpec& spec : workload.problem->arrays) {
    if (!spec.is_output() || spec.is_late()) continue;
    const DType type = array_dtype(spec, workload.params);
    const Shape shape = array_shape(spec, workload.params);
    if (is_floating(type)) {
      expected.values[spec.name] = filled(DType::kFloat64, shape, 0xFF);
      expected.bounds[spec.name] = filled(DType::kFloat64, shape, 0xFF);
      expected.or_nan[spec.name] = filled(DType::kInt64, {(element_count(shape) + 63) / 64}, 0);
    } else {
      expected.values[spec.name] = filled(type, shape, integer_byte);
    }
  }
  workload.problem->solve(workload, expected);
  return expected;
}

bool holds_only(const Array& array, std::int64_t index, std::uint8_t byte) {
  const int bytes = dtype_bytes(array.dtype());
  return std::ranges::count(std::span(array.data() + index * bytes, bytes), std::byte{byte}) ==
         bytes;
}

// The first integer element that solve() left as it was, in `again` too if that is given.
std::string unwritten_integer(const Expected& expected, const Expected* again) {
  for (const auto& [name, values] : expected.values) {
    if (is_floating(values.dtype())) continue;
    const Array* bounds = expected.bounds.contains(name) ? &expected.bounds.at(name) : nullptr;
    for (std::int64_t i = 0; i < values.size(); ++i) {
      if (holds_only(values, i, kUnsolved) && (bounds == nullptr || bounds->get(i) != kAnything) &&
          (again == nullptr || holds_only(again->values.at(name), i, kUnsolvedAgain))) {
        return name + format_index(values.shape(), i);
      }
    }
  }
  return "";
}

// A class may scale all bounds alike, and the two marks must survive that.
void restore_marks(std::span<const double> first, std::span<double> widened) {
#pragma omp parallel for if (std::ssize(first) > kParallelElements)
  for (std::size_t i = 0; i < first.size(); ++i) {
    if (first[i] == kAnything ||
        (first[i] == kBitForBit && widened[i] < 0 && widened[i] != kAnything))
      widened[i] = first[i];
  }
}

}  // namespace

std::span<double> Expected::bound(std::string_view name) {
  if (const auto found = values.find(name); found != values.end() && !bounds.contains(name)) {
    bounds[found->first] = filled(DType::kFloat64, found->second.shape(), 0);
  }
  return bounds.at(name).as<double>();
}

Expected solve_workload(const Workload& workload) {
  Expected expected = solved_over(workload, kUnsolved);
  // A judge of the problem's own need not use the values.
  if (workload.problem->judge || unwritten_integer(expected, nullptr).empty()) return expected;
  const Expected again = solved_over(workload, kUnsolvedAgain);
  if (const std::string element = unwritten_integer(expected, &again); !element.empty()) {
    expected.unjudged =
        problems_mistake(fmt::format("solve() left {} without a value", element)).reason;
  }
  return expected;
}

Expected for_accuracy(const Workload& workload, const Expected& expected,
                      const Accuracy& accuracy) {
  Expected widened = expected;
  if (!accuracy.widen) return widened;
  for (auto& [name, bound] : widened.bounds) bound = bound.clone();
  accuracy.widen(workload, widened);
  for (const auto& [name, bound] : expected.bounds)
    restore_marks(bound.as<double>(), widened.bound(name));
  return widened;
}

}  // namespace assay
