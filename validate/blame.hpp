// Whose fault an exception is, and what that makes of the case.
#pragma once

#include <string_view>

#include "results/results.hpp"

namespace assay {

// A further base of the exceptions by which code says, loudly, that it does not take an input.
struct Refusal {};

struct Blame {
  Verdict verdict;
  Mishap mishap = Mishap::kNone;
};

// For the exception now being handled, which a variant's code threw unless it was `in_harness`.
// Rethrows a MachineError that is no fault of the variant's.
Blame blame_for_exception(std::string_view doing, bool in_harness = false);

}  // namespace assay
