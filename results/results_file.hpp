// results.json.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "results/results.hpp"

namespace assay {

constexpr std::int64_t kMaxResultsBytes = std::int64_t{1} << 30;

// Strict JSON. Parsing it gives back the same Results; a case that did not pass keeps no times.
std::string results_to_json(const Results& results);
// Throws InputError, naming `source` and the cause. Unknown keys are ignored.
Results results_from_json(std::string_view text, std::string_view source);

// Replaces the file atomically.
void write_results(const std::filesystem::path& path, const Results& results);
Results read_results(const std::filesystem::path& path);

}  // namespace assay
