// What the subcommands that run workloads share: their options, and a worker on the chosen device.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "run/invocation.hpp"
#include "run/plan.hpp"
#include "run/turns.hpp"

namespace assay {

struct WorkloadOptions {
  Request request;
  std::string device;
  bool require_gpu = false;
  double timeout_s = kDefaultTimeoutS;
  bool no_store = false;
  bool no_probes = false;
  std::optional<int> local_rank;  // chooses the GPU in place of `device`

  // Without any, the user's own problems are meant, if there are such. Throws InputError for one
  // that matches nothing.
  void settle_selectors(const Invocation& invocation);
  Job job(Task task) const;
  Job probing_job(Task task, Probing::Depth depth) const;
};

class Session {
 public:
  Session(const WorkloadOptions& options, const Invocation& called);

  bool has_gpu() const { return results.context.no_gpu_reason.empty(); }
  // For this device.
  Plan plan(Request request);
  // After planning, so that bad arguments are refused first and at once. Throws MachineError if a
  // GPU was asked for and is missing. `describe` is kDescribe or kMeasure.
  void begin(Task describe);

  // Runs the plan with progress, adding to `results`. `after_each` gets each workload's cases, also
  // those of one that an exception cuts short. Before that, `after_turn` gets them as they finish,
  // each solution's apart. Both are optional, and may change the job for the cases to come.
  using Onlooker = std::function<void(std::span<const CaseResult>, Job&)>;
  void run(Plan plan, Job job, const Onlooker& after_each, const Onlooker& after_turn = nullptr);

  // From the verdicts so far. Says so if a size that the user asked for did not fit, or if it
  // `must_check` something and has not.
  int exit_code(bool must_check = true) const;

  const Invocation& invocation;
  Supervisor supervisor;
  Results results;

 private:
  void take(const Turn& turn, const Job& job, std::vector<CaseResult>& done,
            const Listener& listener);

  const WorkloadOptions& options_;
  std::string too_large_;
  std::string tenant_;  // the solution whose code the worker may have run
};

// Whether every case was skipped. It then says why.
bool checked_nothing(std::span<const CaseResult> cases, const Invocation& invocation);

// The compute capability of the GPU that --device chooses, if any; or, if `any_rank` may choose, of
// all.
std::vector<int> capabilities_for(const std::string& device, bool any_rank);

}  // namespace assay
