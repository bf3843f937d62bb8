// What the settings of a tuned variant come to, taken together.
#pragma once

#include <span>
#include <string>

#include "results/results.hpp"
#include "run/plan.hpp"

namespace assay {

// A setting that does not launch is skipped, unless no setting of that variant passes. Then it has
// crashed. `latest` is the part of `all` to decide that for.
void fail_hopeless_tunings(std::span<CaseResult> latest, std::span<const CaseResult> all);

// The workload with only the two fastest settings of each tuned variant. The fastest of many is
// partly the luckiest, so these are timed again before one is named.
PlannedWorkload finalists(const PlannedWorkload& planned, std::span<const CaseResult> cases);

// A line for each tuned variant, from the finalists' second times.
std::string name_winners(const PlannedWorkload& finalists, std::span<const CaseResult> again);

}  // namespace assay
