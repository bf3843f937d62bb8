// --resume: carrying on from the results of an earlier process.
#pragma once

#include <string>
#include <vector>

#include "run/plan.hpp"
#include "worker/job.hpp"

namespace assay {

// Records the file as it is now, unless it has been read before.
void note_file_read(const std::string& path, Context& context);

// Why `earlier` cannot be joined with a run of `job` in `now`; empty if it can.
std::string why_not_resumable(const Results& earlier, const Context& now, const Job& job,
                              const Plan& plan);

// The ids that `earlier` was cut off before, and that `plan` will not run either.
std::vector<std::string> left_pending(const Results& earlier, const Plan& plan);

// Takes the cases that `earlier` holds out of the plan, and returns those to keep. A case that was
// skipped, timed out, lost its worker to a signal from outside, or passed without being timed is
// tried again.
std::vector<CaseResult> take_finished(Results earlier, Plan& plan);

// Of a key of Context::files_read.
std::string path_of_recorded(const std::string& path);

}  // namespace assay
