// Reading Google Benchmark's JSON, whose times nothing has validated.
#pragma once

#include <optional>
#include <string_view>

#include "results/results.hpp"

namespace assay {

// A case for each benchmark, with its repetitions' real times as the samples. One that reported an
// error in any repetition is `crashed`. The second of a name has the id "NAME #2". None if the text
// is not in this format; throws InputError, naming `source`, if it is but cannot be read.
std::optional<Results> results_from_gbench(std::string_view text, std::string_view source);

}  // namespace assay
