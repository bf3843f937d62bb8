// A second input with another answer, so that an answer which is kept from one launch is wrong on
// the next.
#pragma once

#include <memory>
#include <string>

#include "validate/answer_key.hpp"
#include "validate/assignment.hpp"

namespace assay {

struct Decoy {
  Workload workload;
  std::unique_ptr<AnswerKey> key;  // null where the reference has no answer for it
  // Whether the problem's generator made it. Any other may hold what no variant need take.
  bool is_generated = false;
  std::string mistake;  // why a kept answer would pass after all
  std::string caution;  // a lesser doubt
  // Whether its answer, though to another input, is within the rounding of the real one.
  bool blinds = false;
};

Decoy decoy_for(AnswerKey& real, const Assignment& assignment);

}  // namespace assay
