// From a probe that fails to the simplest one that still does.
#pragma once

#include "validate/probes/attempts.hpp"

namespace assay {

struct Counterexample {
  Probe probe;
  Finding finding;
};

// After a crash among fences: with the fence of one buffer alone, and a reason that names it.
Counterexample with_buffer_named(Attempts& attempts, Candidate& candidate, Counterexample found);
// First the sizes `axes`, and then the change.
Counterexample shrunk(Attempts& attempts, Candidate& candidate, Counterexample found,
                      const std::vector<std::string>& axes);

}  // namespace assay
