// A case folder: case.json, input/NAME.npy and output/NAME.npy.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "assay/problem.hpp"

namespace assay {

// What the folder of a failed probe has too. It has nothing else if the input is large.
constexpr const char* kProbeFileName = "probe.json";
constexpr const char* kReproduceName = "reproduce.py";

struct CaseFolder {
  Workload workload;
  std::string accuracy;  // a class of the problem; empty for its first
  Arrays outputs;        // with the element types of their files
};

// Throws InputError, also for an output that is missing or has the wrong shape.
CaseFolder read_case_folder(const std::filesystem::path& folder);

// Writes case.json and input/, and creates output/. An empty `accuracy` is left out. `more` has the
// arrays of further subfolders, such as output/.
void write_case_folder(const std::filesystem::path& folder, const Workload& workload,
                       std::string_view accuracy, std::map<std::string, Arrays> more = {});

// The files there that assay wrote, case.json last. None if it is no case folder.
std::vector<std::filesystem::path> files_of_case(const std::filesystem::path& folder);

}  // namespace assay
