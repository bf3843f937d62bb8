// One run as reports see it: the files of its repeats and shards, merged.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "results/results.hpp"

namespace assay {

struct Series {
  std::string source;  // the file or folder
  // One case for each id. A case that failed in any repeat has failed; one that was timed in
  // several holds the samples of them all.
  Results results;
  std::vector<std::vector<double>> medians_s;  // for each case, one from each repeat that timed it
  std::vector<std::string> missing_shards;     // "shard 1 of 4", "shards 5 to 7 of 8"
  bool validated = true;                       // false for Google Benchmark's own files
  // For each case, one from each repeat that has its kernel time. The case itself holds their
  // median, and the kernels of the repeat that is nearest to it.
  std::vector<std::vector<double>> busy_s;
  bool mixed = false;  // its files come from different commits, so it stands for no one version
};

// A key of Context::details. Two runs with the same value took their samples in turn, in one
// process, so that the samples of a case pair up by their positions.
constexpr const char* kPairingDetail = "pairing";

// results.json, or the name of a repeat or a shard. These are what the reports of a folder read.
bool is_results_file_name(const std::string& name);

// Its files of such a name, sorted; none if there is no such folder.
std::vector<std::filesystem::path> results_files_in(const std::filesystem::path& folder);

// Throws InputError if the parts are not of one run: they differ in their device or their number
// of shards, or an id stands for different things.
Series merged_series(std::string source, std::vector<Results> parts);

// The same, of files in assay's format or in Google Benchmark's.
Series read_series(std::string source, const std::vector<std::filesystem::path>& files);

// A file, or a folder: its files of those names, or failing those every *.json. Only a
// folder can miss a shard.
Series read_series(const std::filesystem::path& path);

// What keeps the times of two cases from being compared, such as "the cache mode (cold, warm)".
// Empty if nothing does.
std::string conditions_difference(const CaseResult& first, const CaseResult& second);

}  // namespace assay
