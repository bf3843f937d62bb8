// Saying what a variant failed on, and saving that.
#pragma once

#include <string>

#include "validate/probes/shrinking.hpp"

namespace assay {

// Sets the candidate's verdict.
void tell_failure(Attempts& attempts, Candidate& candidate, const Counterexample& found);
// Of a traceback, the error.
std::string headline_of(const std::string& reason);

}  // namespace assay
