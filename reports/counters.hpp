// Hardware counters in words.
#pragma once

#include <span>
#include <string>
#include <utility>
#include <vector>

#include "reports/terminal.hpp"
#include "results/results.hpp"

namespace assay {

// Each counter's name and value; an empty value where the GPU lacks the counter.
std::vector<std::pair<std::string, std::string>> counter_texts(const Counters& counters);

// The profiled variants of one workload side by side, and what limits each.
std::string terminal_counters(std::span<const CaseResult> cases, TerminalStyle style);

}  // namespace assay
