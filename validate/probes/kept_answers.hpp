// A variant that remembers answers by their input is right every time, and its time is not its own.
#pragma once

#include "validate/probes/attempts.hpp"

namespace assay {

// Fails a timed candidate that is much slower, every time, on an input that it has not seen.
void check_for_kept_answers(Attempts& attempts, Candidate& candidate);

}  // namespace assay
