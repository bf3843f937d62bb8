// The command that runs one case again.
#pragma once

#include <string>

#include "results/results.hpp"

namespace assay {

// Quoted. Results have ~ for the home folder, which a shell would not expand in quotes or after a
// flag.
std::string for_the_shell(const std::string& word);
// What selects the case in `assay run` or `assay validate`.
std::vector<std::string> case_arguments(const Context& context, const CaseResult& result);
// For a POSIX shell. Every word is quoted where it has to be.
std::string reproduce_command(const Context& context, const CaseResult& result);

}  // namespace assay
