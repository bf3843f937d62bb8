// The findings of `assay audit`, for a terminal.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "reports/terminal.hpp"
#include "results/results.hpp"

namespace assay {

// A mutant's result is that of a variant, so kWrong means that it was caught.
bool survived(const CaseResult& mutant);

// The mutants of one problem.
std::string audit_table(std::span<const CaseResult> mutants, TerminalStyle style,
                        const std::vector<std::string>& untried = {});
std::string audit_summary(std::span<const CaseResult> mutants);

}  // namespace assay
