// Runs jobs in a worker, and carries on without a variant that crashes it or hangs.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "run/host.hpp"

namespace assay {

constexpr double kDefaultTimeoutS = 120;

// `job`, on that workload.
Job job_for(const PlannedWorkload& planned, Job job);

class Supervisor {
 public:
  // `timeout_s` limits one preparation or launch of a variant. Workers run under the `tool`, if
  // there is one, and its standard output goes to `log`.
  explicit Supervisor(Host& host, double timeout_s = kDefaultTimeoutS,
                      std::vector<std::string> tool = {}, int log = STDERR_FILENO)
      : host_(host), timeout_s_(timeout_s), tool_(std::move(tool)), log_(log) {}

  const Catalog& catalog() { return host_.catalog(); }
  // With its arrays. Throws InputError if its code crashes or hangs over them.
  ProblemInfo declared(const std::string& problem);

  // As Child::ask. After a loss or an exception, the next job gets a new worker.
  std::optional<Loss> ask(const Job& job, const Listener& listener = {});
  // Does the job for each of the workload's cases. `done` gets them in the plan's order, and holds
  // those that have finished even if an exception ends the call.
  void run(const PlannedWorkload& planned, Job job, std::vector<CaseResult>& done,
           const Listener& listener = {});
  // As Child::finish.
  bool finish();
  // Ends the worker within a few seconds, whatever it does. The next job gets a new one.
  void dismiss();

 private:
  Host& host_;
  double timeout_s_;
  std::vector<std::string> tool_;
  int log_;
  std::unique_ptr<Child> worker_;
};

}  // namespace assay
