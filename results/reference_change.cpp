#include "results/reference_change.hpp"

#include <cmath>
#include <sstream>

#include "base/format.hpp"

namespace assay {
namespace {

// The same formula, written otherwise, may move each value by this share of its bound, and each
// bound by this share of itself.
constexpr double kRewriting = 0.01;
constexpr double kSumRounding = 1e-11;

bool values_differ(const OutputSums& before, const OutputSums& after) {
  // Errors of either sign add up as the root of their number.
  const double allowed = kRewriting * before.bounds / std::sqrt(before.elements + 1) +
                         kSumRounding * (before.positive + before.negative);
  return before.elements != after.elements ||
         std::abs(after.positive - before.positive) > allowed ||
         std::abs(after.negative - before.negative) > allowed;
}

std::string change_of_sums(const ReferenceMark& before, const ReferenceMark& after) {
  for (const auto& [name, old_sums] : before.outputs) {
    if (!after.outputs.contains(name)) return "the reference no longer gives " + name;
    const OutputSums& sums = after.outputs.at(name);
    if (values_differ(old_sums, sums)) return "the reference gives other values for " + name;
    if (sums.unbounded > old_sums.unbounded || sums.bounds > (1 + kRewriting) * old_sums.bounds)
      return fmt::format("the bound on {} is wider", name);
  }
  return "";
}

struct Tolerance {
  double relative = NAN;
  double absolute = NAN;
};

// "rtol 0.001, atol 0".
Tolerance tolerance_in(const std::string& text) {
  Tolerance read;
  std::string word;
  char comma = 0;
  const bool is_whole = static_cast<bool>(std::istringstream(text) >> word >> read.relative >>
                                          comma >> word >> read.absolute);
  return is_whole ? read : Tolerance{};
}

bool is_no_looser(const std::string& before, const std::string& after) {
  const Tolerance old_one = tolerance_in(before);
  const Tolerance new_one = tolerance_in(after);
  return after.empty() || after == before ||
         (new_one.relative <= old_one.relative && new_one.absolute <= old_one.absolute);
}

}  // namespace

std::string reference_change(const CaseResult& before, const CaseResult& after) {
  for (const CaseResult* side : {&before, &after}) {
    if (!side->reference.differs.empty()) return side->reference.differs;
  }
  if (!before.compared || !after.compared || before.verdict.status == Status::kUnjudged) return "";
  const bool has_sums =
      !before.reference.input.empty() && before.reference.input == after.reference.input;
  if (!is_no_looser(before.plain_tolerance, after.plain_tolerance) &&
      (!has_sums || !before.plain_tolerance.empty())) {
    return fmt::format("the tolerance was {}, and is {}",
                       before.plain_tolerance.empty() ? "derived" : before.plain_tolerance,
                       after.plain_tolerance);
  }
  const bool has_marks = !before.reference.input.empty() && !after.reference.input.empty();
  if (has_marks && !has_sums && before.seed == after.seed && is_failure(before.verdict.status))
    return "OLD failed on another input from the same seed";
  return has_sums ? change_of_sums(before.reference, after.reference) : "";
}

bool are_alike(const ReferenceMark& first, const ReferenceMark& second) {
  return first.input == second.input && change_of_sums(first, second).empty() &&
         change_of_sums(second, first).empty();
}

}  // namespace assay
