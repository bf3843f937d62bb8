// Under `assay ab`, the old version of a problem, by which the old variants are judged.
#pragma once

#include <memory>
#include <string>

#include "validate/answer_key.hpp"

namespace assay {

struct OldReference {
  std::unique_ptr<AnswerKey> key;  // on the new version's input
  std::string obstacle;            // why it cannot take that input, and has no key
  bool is_alike = false;           // in its answers and bounds

  bool knows(const std::string& accuracy) const;
  // For a problem with a judge of its own, which can grow lenient while the bounds stay.
  bool would_fail(const std::string& accuracy, const Arrays& outputs) const;
};

// Empty where the problem has one version.
OldReference old_reference_for(AnswerKey& current, bool store);

}  // namespace assay
