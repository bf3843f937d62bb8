// case.json: the problem, the parameters and the accuracy class of a case folder.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "assay/params.hpp"

namespace assay {

struct CaseFile {
  std::string problem;
  Params params;
  std::string accuracy;  // may be empty
  // What assay wrote into the folder beside this file, by their paths from there. Empty if that is
  // not known.
  std::vector<std::string> files;
};

// Both take the folder. Throws InputError, naming the file.
CaseFile read_case_file(const std::filesystem::path& folder);
void write_case_file(const std::filesystem::path& folder, const CaseFile& file);

}  // namespace assay
