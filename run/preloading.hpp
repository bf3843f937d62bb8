// Loads a plan's solutions side by side before anything is timed, so that they compile in parallel.
#pragma once

#include "run/plan.hpp"

namespace assay {

// Each in a worker that then ends, and within five times `timeout_s`. The cases of one that cannot
// be loaded get that verdict in the plan, and so do not run. What each reads goes into
// `context`, so that mending it is noticed.
void preload_solutions(Plan& plan, Host& host, Job job, double timeout_s, Context& context);

}  // namespace assay
