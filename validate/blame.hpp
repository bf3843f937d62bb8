// Whose fault an exception is, and what that makes of the case.
#pragma once

#include <string_view>

#include "core/verdict.hpp"

namespace assay {

// How the reason of a case begins when one of its allocations failed.
constexpr std::string_view kOutOfMemory = "out of memory";

// The same, where a tuned setting is skipped because the GPU refuses it.
constexpr std::string_view kDoesNotLaunch = "it does not launch with these settings: ";

struct Blame {
  Verdict verdict;
  bool out_of_memory = false;
  bool exceeds_device = false;
};

// For the exception now being handled, which a variant's code threw unless it was `in_harness`.
// Rethrows a MachineError that is no fault of the variant's.
Blame blame_for_exception(std::string_view doing, bool in_harness = false);

}  // namespace assay
