// The numbers and phrases that every format words alike.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>

#include "results/figures.hpp"

namespace assay {

inline constexpr std::array kStatuses{Status::kPass,    Status::kWrong,    Status::kCrashed,
                                      Status::kTimeout, Status::kUnjudged, Status::kSkipped};

// Three significant digits from 1 up, and two below.
std::string rounded(double value);
std::string percent(double share);
std::string limit_text(const Limit& limit);  // "61% mem"
std::string ceilings_text(const Ceilings& ceilings);

std::int64_t count_of(std::span<const CaseResult> cases, Status status);
std::string counts_text(std::span<const CaseResult> cases);  // "8 cases: 7 passed, 1 wrong"

// What tells a workload from its problem's others: "height=512 width=512". It may be empty.
std::string workload_name(const CaseResult& result);
std::string workload_title(const CaseResult& result);  // with the problem in front
// The element types that its parameters name, each once: "bfloat16, float32". It may be empty.
std::string element_types(const CaseResult& result);

}  // namespace assay
