#include "validate/judge.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/format.hpp"
#include "base/text.hpp"
#include "core/workload.hpp"
#include "device/anywhere.hpp"

namespace assay {
namespace {

std::string describe_range(const IndexRange& range, std::int64_t extent, std::string_view noun) {
  if (range.first == 0 && range.last == extent - 1) return "";
  if (range.first != range.last) return fmt::format("{}s {} to {}", noun, range.first, range.last);
  if (range.first == 0) return fmt::format("the first {}", noun);
  if (range.first == extent - 1) return fmt::format("the last {}", noun);
  return fmt::format("{} {}", noun, range.first);
}

std::string describe_place(const Tally& tally, const Shape& shape) {
  const std::int64_t size = element_count(shape);
  if (size == 1 || tally.bad == size) return "";
  const std::int64_t width = row_width(shape);
  const std::string rows = describe_range(tally.rows, size / width, "row");
  const std::string columns =
      describe_range(tally.columns, width, shape.size() == 1 ? "element" : "column");
  if (rows.empty() && columns.empty()) return ", spread over the array";
  return fmt::format(", all in {}{}{}", rows, rows.empty() || columns.empty() ? "" : " and ",
                     columns);
}

std::string describe_element(const Array& array, std::int64_t index, DType stored) {
  const Array one = elements_of(array, index, 1);
  if (stored == DType::kFloat4E2M1x2) {
    const auto pair = std::bit_cast<Float4E2M1x2>(static_cast<std::uint8_t>(one.get(0)));
    return fmt::format("({:g}, {:g})", pair.first(), pair.second());
  }
  if (!is_floating(stored)) return fmt::format("{:.0f}", exact_element(one, 0));
  return fmt::format("{:.{}g}", one.get(0), stored == DType::kFloat64 ? 17 : 9);
}

double bound_at(const Piece& piece, std::int64_t index) {
  return piece.bounds.size() > 0 ? elements_of(piece.bounds, index, 1).get(0) : 0;
}

Piece whole_piece(const Expected& expected, const std::string& name, DType type,
                  const Array& output) {
  Piece piece{output, expected.values.at(name), {}, {}, {row_width(output.shape())}};
  if (is_floating(type) || expected.bounds.contains(name)) piece.bounds = expected.bounds.at(name);
  if (expected.or_nan.contains(name)) piece.or_nan = expected.or_nan.at(name);
  return piece;
}

}  // namespace

void Judgement::add(const std::string& name, DType type, const Shape& shape, const Piece& piece) {
  auto known = std::ranges::find(outputs_, name, &TalliedOutput::name);
  if (known == outputs_.end()) known = outputs_.insert(known, {name, type, shape});
  if (piece.values.size() == 0) return;
  const Tally tally = tally_piece(piece, type);
  const auto element = [&](std::int64_t i) {
    return name + format_index(shape, piece.place.of(i));
  };
  if (const std::int64_t i = tally.worst_index;
      tally.bad > 0 && tally.worst_used > known->tally.worst_used) {
    const bool are_pairs = type == DType::kFloat4E2M1x2;
    const DType stored = is_floating(type) || are_pairs ? type : piece.output.dtype();
    worst_[name] = {element(i), describe_element(piece.output, i, stored),
                    describe_element(piece.values, i, are_pairs ? type : piece.values.dtype()),
                    bound_at(piece, i)};
  }
  known->tally.merge(tally);
  if (!mistake_.empty()) return;
  if (tally.unwritten.last >= 0) {
    mistake_ = fmt::format("solve() left elements of {} without a value or a bound, first {}", name,
                           element(tally.unwritten.first));
  } else if (const std::int64_t i = tally.negative.first; tally.negative.last >= 0) {
    mistake_ = fmt::format("the bound on {} is negative ({:.3g})", element(i), bound_at(piece, i));
  }
}

Verdict Judgement::verdict(const Arrays& inputs, const Expected& expected,
                           std::string_view freeing) const {
  if (!mistake_.empty()) return problems_mistake(mistake_);
  Verdict verdict;
  for (const auto& [name, type, shape, tally] : outputs_) {
    Verdict own{Status::kPass, "", tally.worst_used, tally.max_abs_error, tally.max_ulp_error};
    if (tally.bad > 0) {
      const Worst& worst = worst_.at(name);
      if (tally.bad_at_best == tally.bad) {
        return problems_mistake(fmt::format("no {} is within the bound ({:.3g}) of {} = {}",
                                            dtype_name(type), std::max(worst.bound, 0.0),
                                            worst.place, worst.value));
      }
      own.status = Status::kWrong;
      own.reason =
          fmt::format("{}: {} of {} outside the bound{}; the worst is {} = {}, expected {}, {}",
                      name, tally.bad, counted(element_count(shape), "element"),
                      describe_place(tally, shape), worst.place, worst.got, worst.value,
                      worst.bound > 0 ? fmt::format("bound {:.3g}", worst.bound) : "exactly");
    }
    verdict = combined(verdict, own);
  }
  if (verdict.status != Status::kPass) return verdict;
  return combined(verdict, judge_coverage(inputs, expected, outputs_, freeing));
}

Verdict problems_mistake(std::string_view what) {
  return {Status::kUnjudged, fmt::format("a mistake in the problem: {}", what)};
}

Verdict judge_elements(const Workload& workload, const Expected& expected, const Arrays& outputs) {
  Judgement judgement;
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
    judgement.add(spec.name, type, values.shape(), whole_piece(expected, spec.name, type, output));
  }
  return judgement.verdict(workload.inputs, expected, "take the bound kAnything");
}

Verdict judge_outputs(const Workload& workload, const Expected& expected, const Arrays& outputs) {
  if (!expected.unjudged.empty()) return {Status::kUnjudged, expected.unjudged};
  const auto& judge = workload.problem->judge;
  return judge ? judge(workload, expected, outputs) : judge_elements(workload, expected, outputs);
}

}  // namespace assay
