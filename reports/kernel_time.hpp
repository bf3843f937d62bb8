// When kernel time is worth a reader's attention, and what to say where there is none.
#pragma once

#include <string>

#include "results/results.hpp"

namespace assay {

// Whether the GPU is idle for much of the case's time, beyond what the timer itself adds.
bool is_bound_by_launches(const Context& context, const CaseResult& result);

// Whether the traced launches took much longer than the timed ones, so that one of the two
// misleads.
bool kernel_time_exceeds_time(const Context& context, const CaseResult& result);

// Whether the case was timed on a GPU and has no kernel time.
bool lacks_kernel_time(const CaseResult& result);

// "no kernel time: REASON", if the run gives a reason and a case lacks it; otherwise empty.
std::string no_kernel_time_line(const Results& results);

}  // namespace assay
