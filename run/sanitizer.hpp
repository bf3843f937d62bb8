// Running cases under compute-sanitizer, and tying what it finds to them.
#pragma once

#include <array>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "run/plan.hpp"
#include "worker/job.hpp"

namespace assay {

inline constexpr std::array kSanitizerTools{"memcheck", "racecheck", "initcheck", "synccheck"};

struct SanitizerRun {
  Host& host;
  double timeout_s = 0;
  Job job;
  std::function<void(const PlannedWorkload&)> on_workload;
};

// Runs the plan's GPU cases under one of kSanitizerTools. A finding makes its case in `results`
// wrong. The tool then leaves that variant out, and its later cases say so. Its notices become
// warnings of the run.
void sanitize(std::string_view tool, const SanitizerRun& run, const Plan& plan, Results& results);

}  // namespace assay
