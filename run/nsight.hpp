// Driving Nsight Compute and Nsight Systems over a worker.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "run/plan.hpp"
#include "worker/job.hpp"

namespace assay {

// Asks ncu which of our metrics the GPU named `device` has. Returns them as its --metrics takes
// them.
std::string metrics_for(const std::string& device);

// The files that the tool, "ncu" or "nsys", may write for the plan.
std::vector<std::string> report_names(const std::string& tool, const Plan& plan);

struct Profiler {
  Host& host;
  std::vector<std::string> arguments;  // the user's, for the tool
  std::filesystem::path folder;        // for the tool's reports
  std::int64_t most_kernels = 0;       // to replay for one case
  Job job;

  // Replays one launch of a case that passed, for `metrics`, and keeps the .ncu-rep. Throws
  // MachineError, with the remedy, if ncu cannot read the counters.
  Counters count(const PlannedWorkload& planned, const CaseResult& result,
                 const std::string& metrics) const;

  // One launch of each variant of the plan, in one timeline. Returns the file.
  std::filesystem::path record_timeline(const Plan& plan) const;
};

}  // namespace assay
