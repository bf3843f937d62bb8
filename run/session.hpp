// What the subcommands that run workloads share: their options, and a worker on the chosen device.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "run/invocation.hpp"
#include "run/plan.hpp"
#include "run/supervisor.hpp"

namespace assay {

struct WorkloadOptions {
  Request request;
  std::int64_t seed = kDefaultSeed;
  std::string device;
  bool require_gpu = false;
  double timeout_s = 120;
  bool no_store = false;
  std::optional<int> local_rank;  // chooses the GPU in place of `device`

  // Without any, the user's own problems are meant, if there are such.
  void settle_selectors(const Invocation& invocation);
  Job job(Task task) const;
};

class Session {
 public:
  // `describe` is kDescribe or kMeasure. Throws MachineError if a GPU was asked for and is missing.
  Session(const WorkloadOptions& options, const Invocation& called, Task describe);

  bool has_gpu() const { return results.context.no_gpu_reason.empty(); }

  // Runs the plan with progress, adding to `results`. `after_each` gets each workload's cases, also
  // those of one that an exception cuts short. It may change the job for the workloads to come.
  void run(const std::vector<PlannedWorkload>& plan, Job job,
           const std::function<void(std::span<const CaseResult>, Job&)>& after_each);

  // `job`, with what the store of references needs for that workload.
  Job storing(Job job, const PlannedWorkload& planned) const;

  // From the verdicts so far. Says so if a size that the user asked for did not fit, or if it
  // `must_check` something and has not.
  int exit_code(bool must_check = true) const;

  const Invocation& invocation;
  Supervisor supervisor;
  Results results;

 private:
  bool with_store_;
  std::string too_large_;
};

// Whether every case was skipped. It then says why.
bool checked_nothing(std::span<const CaseResult> cases, const Invocation& invocation);

// Bad arguments are refused before a GPU is started, so a plan is made first on the guess that
// there is one. This makes it again if the guess was wrong, and prints the notes about the input.
void settle_plan(std::vector<PlannedWorkload>& plan, const Request& request, bool has_gpu,
                 const Invocation& invocation);

// Asks a worker of its own. `task` is kSurvey, kDescribe or kMeasure.
Context describe_device(Task task, const std::string& device);

// The compute capability of the GPU that --device chooses, if any; or, if `any_rank` may choose, of
// all.
std::vector<int> capabilities_for(const std::string& device, bool any_rank);

}  // namespace assay
