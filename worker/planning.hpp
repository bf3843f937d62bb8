// From one problem, a suite and settings to its workloads and their cases. That runs the problem's
// code and its variants' `declines`, and so is a worker's job.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "worker/job.hpp"

namespace assay {

struct PlannedWorkload {
  std::string problem;
  std::string key;  // as workload_key()
  Params params;
  Params given;  // what the user set
  bool user_sized = false;
  Footprint size;
  // All that is known of each before it runs. One that has not passed so far need not run.
  std::vector<CaseResult> cases;
  // Of the workloads that differ only in their numbers, the largest gets every family of probes.
  bool is_searched = true;

  std::string name() const { return problem + " " + key; }
  std::string id_of(const std::string& variant) const { return case_id(problem, variant, key); }
};

// For the job's variants. A setting that the problem lacks is passed over. `note` hears how an
// input was read. Throws InputError.
std::vector<PlannedWorkload> plan_problem(const Job& job,
                                          const std::function<void(const std::string&)>& note);

}  // namespace assay
