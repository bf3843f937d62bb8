// The command that runs one case again.
#pragma once

#include <string>

#include "results/results.hpp"

namespace assay {

// For a POSIX shell. Every word is quoted where it has to be.
std::string reproduce_command(const Context& context, const CaseResult& result);

}  // namespace assay
