// The order in which a plan's cases run, so that each solution has a worker of its own.
#pragma once

#include <span>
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

  std::string name() const { return solution.empty() ? part.name() : solution + " " + part.key; }
};

// For each problem, first its workloads with those variants, and then each solution on all of them.
std::vector<Turn> turns_of(const Plan& plan);

// Adds a plan's finished cases to a list, with each workload's side by side, in whichever turns
// they ran. The spans that it gives last until the next add().
class Gathering {
 public:
  Gathering(const Plan& plan, std::vector<CaseResult>& cases);

  // Returns them in their new place.
  std::span<CaseResult> add(std::size_t workload, const std::vector<CaseResult>& done);
  std::span<CaseResult> of(std::size_t workload) const;
  bool is_whole(std::size_t workload) const;
  // The workloads that have some of their cases, but not all.
  std::vector<std::span<CaseResult>> cut_short() const;

 private:
  const Plan& plan_;
  std::vector<CaseResult>& cases_;
  std::size_t earlier_;
  std::vector<std::size_t> counts_;
};

}  // namespace assay
