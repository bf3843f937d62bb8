#include "reports/compare/explanation.hpp"

#include "base/format.hpp"
#include "results/figures.hpp"

namespace assay {
namespace {

Cause cause_of(const ComparedCase& one) {
  const auto old_busy_s = one.before.kernel_time_s();
  const auto new_busy_s = one.after.kernel_time_s();
  if (one.change == Change::kSame || !one.relative || !old_busy_s || !new_busy_s)
    return Cause::kUnknown;
  const double of_kernels =
      (*new_busy_s - *old_busy_s) / (*one.relative * one.before.time_s().value_or(0));
  // One kernel behind the gate leaves no gap. Its two clocks differ only by their noise.
  const auto has_gaps = [](const CaseResult& result) {
    return result.launches > 1 || !result.gated;
  };
  if (!has_gaps(*one.before.result) && !has_gaps(*one.after.result))
    return of_kernels > 1.0 / 3 ? Cause::kKernels : Cause::kUnknown;
  if (of_kernels >= 2.0 / 3) return Cause::kKernels;
  return of_kernels > 1.0 / 3 ? Cause::kBoth : Cause::kGaps;
}

std::string cause_text(Cause cause, bool is_slower) {
  const std::string kernels = is_slower ? "slower kernels" : "faster kernels";
  const std::string gaps = is_slower ? "wider gaps" : "narrower gaps";
  if (cause == Cause::kBoth) return kernels + " and " + gaps;
  return cause == Cause::kKernels ? kernels : gaps + " between launches";
}

bool error_grew_tenfold(const CaseResult& before, const CaseResult& after) {
  const double old_error = before.verdict.max_abs_error;
  const double new_error = after.verdict.max_abs_error;
  return before.compared && after.compared && new_error > old_error &&
         new_error >= 10 * old_error && workload_identity(before) == workload_identity(after);
}

}  // namespace

void explain(ComparedCase& one) {
  const CaseResult& before = *one.before.result;
  const CaseResult& after = *one.after.result;
  one.error_grew = error_grew_tenfold(before, after);
  if (one.error_grew) {
    one.notes.push_back(fmt::format("the error grew from {:.2g} to {:.2g}",
                                    before.verdict.max_abs_error, after.verdict.max_abs_error));
  }
  one.cause = cause_of(one);
  if (one.cause != Cause::kUnknown) one.notes.push_back(cause_text(one.cause, one.relative > 0.0));
  if (before.busy_s && after.busy_s && before.launches != after.launches)
    one.notes.push_back(fmt::format("launches: {}, then {}", before.launches, after.launches));
  if (before.seed != after.seed)
    one.notes.push_back(fmt::format("another seed: {}, then {}", before.seed, after.seed));
  else if (!before.reference.input.empty() && !after.reference.input.empty() &&
           before.reference.input != after.reference.input &&
           before.input_digest == after.input_digest)
    one.notes.emplace_back("another generated input");
  if (before.timed() && after.timed() && before.gated != after.gated)
    one.notes.emplace_back(before.gated ? "gated, then ungated" : "ungated, then gated");
}

}  // namespace assay
