// Results as text for a terminal or a log, within 100 columns.
#pragma once

#include <span>
#include <string>

#include "results/results.hpp"

namespace assay {

struct TerminalStyle {
  bool colour = false;
};

// Colour only on a terminal, and not under NO_COLOR or TERM=dumb.
TerminalStyle style_for(int descriptor);

// The machine and its ceilings, printed once before the tables.
std::string terminal_header(const Context& context, TerminalStyle style);

// The ladder of one workload, followed by the reasons of the cases that did not pass. Cases skipped
// for Context::no_gpu_reason are left to the summary.
std::string terminal_table(const Context& context, std::span<const CaseResult> cases,
                           TerminalStyle style);

// For untimed runs over many workloads of one problem: a row per variant with its counts of
// verdicts and its largest use of the bound, followed by the failures of each variant together.
std::string terminal_validation(const Context& context, std::span<const CaseResult> cases,
                                TerminalStyle style);

enum class Failures : std::uint8_t { kByCase, kByVariant };

// The closing lines: the failures, why GPU cases were skipped or have no kernel time (once), and
// the counts.
std::string terminal_summary(const Results& results, TerminalStyle style,
                             Failures listed = Failures::kByCase);

}  // namespace assay
