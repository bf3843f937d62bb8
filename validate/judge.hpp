// Comparing every element of an output with the reference, under its own bound.
#pragma once

#include "assay/problem.hpp"
#include "validate/coverage.hpp"

namespace assay {

// The verdict on outputs that come in pieces.
class Judgement {
 public:
  // `type` and `shape` are the whole output's, as it is declared.
  void add(const std::string& name, DType type, const Shape& shape, const Piece& piece);
  // The arguments are those of judge_coverage().
  Verdict verdict(const Arrays& inputs, const Expected& expected, std::string_view freeing) const;

 private:
  // As a message shows it.
  struct Worst {
    std::string place;
    std::string got;
    std::string value;
    double bound = 0;
  };

  std::vector<TalliedOutput> outputs_;
  std::map<std::string, Worst> worst_;
  std::string mistake_;  // the reference's first
};

// The problem's own judge, or judge_elements().
Verdict judge_outputs(const Workload& workload, const Expected& expected, const Arrays& outputs);

// kUnjudged, with a reason that blames the problem and not the variant.
Verdict problems_mistake(std::string_view what);

}  // namespace assay
