// The engine's one entrance: a workload and variants go in, and their results come out. It starts
// no process and prints nothing.
#pragma once

#include <optional>
#include <vector>

#include "bench/sampling.hpp"
#include "device/machine.hpp"
#include "validate/assignment.hpp"
#include "validate/witness.hpp"

namespace assay {

// Checks each variant and, with a `sampling`, times those that pass. The results come in the order
// in which they concluded.
std::vector<CaseResult> examine(Assignment assignment, const std::optional<Sampling>& sampling,
                                const Machine& machine, const Witness& witness = {});

}  // namespace assay
