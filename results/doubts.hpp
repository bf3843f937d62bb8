// What looks too good about a case that passed. Every report says it in these words.
#pragma once

#include <string>
#include <vector>

#include "results/results.hpp"

namespace assay {

std::vector<std::string> doubts_about(const Context& context, const CaseResult& result);

// The case's own warnings, then those.
std::vector<std::string> case_warnings(const Context& context, const CaseResult& result);

}  // namespace assay
