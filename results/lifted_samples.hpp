// Most of a large results file is samples, which std::from_chars reads several times as fast as
// the JSON parser does. So they are taken out of the text before it is parsed.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace assay {

constexpr const char* kLiftedKey = "lifted samples";

struct LiftedSamples {
  std::string text;  // with kLiftedKey and an index into `arrays` in place of each "samples_s"
  std::vector<std::vector<double>> arrays;
};

// Takes only arrays spelled as assay writes them. Any other is left for the parser to judge.
LiftedSamples lift_samples(std::string_view text);

}  // namespace assay
