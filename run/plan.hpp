// From selectors, a suite and settings to the list of workloads and their cases.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "run/supervisor.hpp"

namespace assay {

// The problems, with only their selected variants. Each selector is `problem` or `problem/variant`,
// with `*` wildcards; none selects everything. Throws InputError, suggesting the nearest name, for
// one that matches nothing.
std::vector<ProblemInfo> select(const Catalog& catalog, const std::vector<std::string>& selectors,
                                bool needs_variants = true);

struct Request : Sizing {
  std::vector<std::string> selectors;
  // A regular expression that case ids must match, or must not if it starts with '-'.
  std::string filter;
  bool needs_variants = true;  // or a problem that has only its reference can be named
  std::string input;
  std::string columns;  // of the input, as --columns takes them
  std::int64_t seed = kDefaultSeed;

  Job job(Task task) const;
};

using Plan = std::vector<PlannedWorkload>;

// Throws InputError. A setting applies to the selected problems that have its key. One whose code
// crashes or hangs gets a workload of failed cases. `tell` gets the notes about the input.
Plan make_plan(Supervisor& supervisor, const Request& request, const Tell& tell = nullptr);

// Takes cases out of a plan, and then the workloads that have none left.
void drop_cases(Plan& plan, const std::function<bool(const CaseResult&)>& unwanted);

std::vector<CaseResult> cases_of(const Plan& plan);
std::vector<std::string> case_ids(const Plan& plan);

// A rough, machine-independent guess at the seconds that a workload takes.
double cost_of(const PlannedWorkload& workload);

}  // namespace assay
