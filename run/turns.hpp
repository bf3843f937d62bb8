// The order in which a plan's cases run, so that each solution has a worker of its own.
#pragma once

#include <string>
#include <vector>

#include "run/plan.hpp"

namespace assay {

// The two sides of `assay ab` share a worker, since their samples are taken in pairs.
inline bool runs_apart(const CaseResult& one) {
  return one.is_solution && one.version == Version::kBoth;
}

// Some of one workload's cases, which run together.
struct Turn {
  std::size_t workload = 0;  // its place in the plan
  PlannedWorkload part;
  std::string solution;  // "problem/variant"; empty for the variants that share a worker
};

// For each problem, first its workloads with those variants, and then each solution on all of them.
std::vector<Turn> turns_of(const Plan& plan);

}  // namespace assay
