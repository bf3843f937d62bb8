// A workload's reference, and judging outputs against it without blaming a variant for its faults.
#pragma once

#include <map>
#include <string>

#include "core/registry.hpp"
#include "results/results.hpp"

namespace assay {

class AnswerKey {
 public:
  // Solves the workload, or with `store` may find it solved.
  AnswerKey(Workload workload, bool store);

  // Leaves every case unjudged if the problem could not tell a wrong variant on this input, which
  // it may have `generated`. Returns a lesser doubt about that, if there is one.
  std::string vet_problem(bool generated);

  const Workload& workload() const { return workload_; }
  // An empty class is the problem's first. A Solver's holds only a sample of a large output.
  const Expected& expected_for(const std::string& accuracy = "");
  Expected whole_for(const std::string& accuracy);
  const ReferenceMark& mark_for(const std::string& accuracy = "");
  // An exception from the problem's own code becomes kUnjudged.
  Verdict judge(const std::string& accuracy, const Arrays& outputs);
  // The reason for wrong outputs, with what further judging can say of them.
  std::string explain(const std::string& accuracy, const Arrays& outputs,
                      const std::string& reason);

 private:
  Workload workload_;
  const Solver* solver_;
  bool stored_ = false;
  std::map<const Accuracy*, Expected> expected_;
  std::map<std::string, ReferenceMark> marks_;
};

}  // namespace assay
