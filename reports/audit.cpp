#include "reports/audit.hpp"

#include <algorithm>
#include <cmath>

#include "base/format.hpp"
#include "base/text.hpp"
#include "reports/columns.hpp"
#include "reports/wording.hpp"

namespace assay {
namespace {

Cell fate_of(const CaseResult& mutant) {
  if (survived(mutant)) return {"SURVIVED", Ink::kRed};
  if (mutant.verdict.status == Status::kSkipped) return {"not applicable", Ink::kDim};
  return {"caught", Ink::kGreen};
}

std::string multiple_of_bound(const CaseResult& mutant) {
  const Verdict& verdict = mutant.verdict;
  if (verdict.status == Status::kSkipped) return "";
  if (!mutant.compared) return std::string(status_name(verdict.status));
  if (!std::isfinite(verdict.bound_used)) return "∞";
  return (verdict.bound_used < 1e6 ? rounded(verdict.bound_used)
                                   : fmt::format("{:.1e}", verdict.bound_used)) +
         "×";
}

}  // namespace

bool survived(const CaseResult& mutant) {
  return mutant.verdict.status == Status::kPass || mutant.verdict.status == Status::kUnjudged;
}

std::string audit_table(std::span<const CaseResult> mutants, TerminalStyle style,
                        const std::vector<std::string>& untried) {
  if (mutants.empty()) return "";
  std::vector<Column> columns{{"mutant", Align::kLeft},
                              {"verdict", Align::kLeft},
                              {"of the bound"},
                              {"workload", Align::kLeft}};
  std::string notes;
  std::string plain_tolerance;
  for (const CaseResult& mutant : mutants) {
    const bool skipped = mutant.verdict.status == Status::kSkipped;
    columns[0].cells.push_back({mutant.variant});
    columns[1].cells.push_back(fate_of(mutant));
    columns[2].cells.push_back({multiple_of_bound(mutant)});
    columns[3].cells.push_back(skipped ? Cell{mutant.verdict.reason, Ink::kDim}
                                       : Cell{workload_name(mutant)});
    if (mutant.verdict.status == Status::kUnjudged) {
      notes += wrapped(mutant.variant + ": " + mutant.verdict.reason, 2, 4);
    }
    if (!mutant.plain_tolerance.empty()) plain_tolerance = mutant.plain_tolerance;
  }
  const bool loose = count_of(mutants, Status::kPass) > 0;
  if (!plain_tolerance.empty()) {
    notes += wrapped(
        fmt::format("The plain tolerance ({}) {}.", plain_tolerance,
                    loose ? "is too loose: wrong outputs pass. Tighten it, or derive a bound"
                          : "let none of these through"),
        2, 2);
  } else if (loose) {
    notes += wrapped("The bound is too loose, or the input too tame: wrong outputs pass.", 2, 2);
  }
  if (!untried.empty()) {
    notes += wrapped("Left untried, where the bound may be looser; --budget allows more time: " +
                         join(untried, ", "),
                     2, 4);
  }
  return inked(printable(mutants[0].problem), Ink::kBold, style.colour) + "\n" +
         aligned_columns(std::move(columns), style.colour) + notes + "\n";
}

std::string audit_summary(std::span<const CaseResult> mutants) {
  const std::int64_t survivors = std::ranges::count_if(mutants, survived);
  const std::int64_t idle = count_of(mutants, Status::kSkipped);
  return fmt::format("{}: {} caught, {} survived, {} not applicable\n",
                     counted(std::ssize(mutants), "mutant"), std::ssize(mutants) - survivors - idle,
                     survivors, idle);
}

}  // namespace assay
