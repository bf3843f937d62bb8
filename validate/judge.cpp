#include "validate/judge.hpp"

#include <algorithm>
#include <cmath>

#include "base/format.hpp"
#include "base/text.hpp"
#include "core/workload.hpp"
#include "validate/coverage.hpp"

namespace assay {
namespace {

std::string describe_range(const IndexRange& range, std::int64_t extent, std::string_view noun) {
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
  if (!is_floating(array.dtype())) return fmt::format("{:.0f}", exact_element(array, index));
  return fmt::format("{:.{}g}", array.get(index), array.dtype() == DType::kFloat64 ? 17 : 9);
}

std::string describe_failure(const std::string& name, const Tally& tally, const Array& output,
                             const Expected& expected) {
  const std::int64_t worst = tally.worst_index;
  const double bound = expected.bounds.contains(name) ? expected.bounds.at(name).get(worst) : 0;
  return fmt::format("{}: {} of {} outside the bound{}; the worst is {}{} = {}, expected {}, {}",
                     name, tally.bad, counted(output.size(), "element"),
                     describe_place(tally, output), name, format_index(output.shape(), worst),
                     describe_element(output, worst),
                     describe_element(expected.values.at(name), worst),
                     bound > 0 ? fmt::format("bound {:.3g}", bound) : "exactly");
}

// What solve() got wrong in one output; empty if nothing.
std::string mistake_in(const std::string& name, DType type, const Tally& tally,
                       const Expected& expected) {
  const Array& values = expected.values.at(name);
  const auto element = [&](std::int64_t i) { return name + format_index(values.shape(), i); };
  if (tally.unwritten.last >= 0) {
    return fmt::format("solve() left elements of {} without a value or a bound, first {}", name,
                       element(tally.unwritten.first));
  }
  if (const std::int64_t i = tally.negative.first; tally.negative.last >= 0) {
    return fmt::format("the bound on {} is negative ({:.3g})", element(i),
                       expected.bounds.at(name).get(i));
  }
  if (const std::int64_t i = tally.worst_index; tally.bad > 0 && tally.bad_at_best == tally.bad) {
    return fmt::format("no {} is within the bound ({:.3g}) of {} = {}", dtype_name(type),
                       std::max(expected.bounds.at(name).get(i), 0.0), element(i),
                       describe_element(values, i));
  }
  return "";
}

}  // namespace

Verdict problems_mistake(std::string_view what) {
  return {Status::kUnjudged, fmt::format("a mistake in the problem: {}", what)};
}

Verdict judge_elements(const Workload& workload, const Expected& expected, const Arrays& outputs) {
  Verdict verdict;
  std::vector<TalliedOutput> tallied;
  for (const ArraySpec& spec : workload.problem->arrays) {
    if (!spec.is_output()) continue;
    const Array& values = expected.values.at(spec.name);
    const Array& output = outputs.at(spec.name);
    if (output.shape() != values.shape()) {
      return {Status::kWrong,
              fmt::format("{} has the shape {}, expected {}", spec.name,
                          format_shape(output.shape()), format_shape(values.shape())),
              HUGE_VAL};
    }
    const DType type = array_dtype(spec, workload.params);
    const Tally tally = tally_output(expected, spec.name, type, output);
    if (const std::string mistake = mistake_in(spec.name, type, tally, expected);
        !mistake.empty()) {
      return problems_mistake(mistake);
    }
    Verdict own{Status::kPass, "", tally.worst_used, tally.max_abs_error, tally.max_ulp_error};
    if (tally.bad > 0) {
      own.status = Status::kWrong;
      own.reason = describe_failure(spec.name, tally, output, expected);
    }
    verdict = combined(verdict, own);
    tallied.push_back({&spec, tally});
  }
  if (verdict.status != Status::kPass) return verdict;
  return combined(verdict, judge_coverage(workload, expected, tallied));
}

Verdict judge_outputs(const Workload& workload, const Expected& expected, const Arrays& outputs) {
  if (!expected.unjudged.empty()) return {Status::kUnjudged, expected.unjudged};
  const auto& judge = workload.problem->judge;
  return judge ? judge(workload, expected, outputs) : judge_elements(workload, expected, outputs);
}

}  // namespace assay
