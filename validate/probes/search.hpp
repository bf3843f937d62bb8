// Takes the variants that have passed on one workload through each family of probes.
#pragma once

#include <map>
#include <set>
#include <span>
#include <vector>

#include "validate/probes/attempts.hpp"
#include "validate/probes/shrinking.hpp"

namespace assay {

class Search {
 public:
  explicit Search(Examination& examination) : examination_(examination), attempts_(examination) {}

  // Reports each candidate: first those that hold, since shrinking a failure may end the worker.
  void probe_and_report(std::span<Candidate> candidates);

 private:
  void try_family(Family family, std::vector<Candidate*> candidates);
  std::optional<std::vector<Probe>> probes_of(Family family, const std::vector<std::string>& axes);
  void try_probes(const std::vector<Probe>& probes, std::vector<Candidate*> candidates);
  Finding tried(Candidate& candidate, Probe& probe);
  void record(Candidate& candidate, const Probe& probe, const Finding& finding);
  void explain(Candidate& candidate);
  const std::vector<std::string>& axes();

  Examination& examination_;
  Attempts attempts_;
  std::optional<std::vector<std::string>> axes_;
  std::set<const Candidate*> need_alignment_;
  std::map<const Candidate*, Counterexample> failures_;  // the first of each
};

}  // namespace assay
