#include "run/staging.hpp"

#include <algorithm>

#include "base/files.hpp"
#include "formats/case_file.hpp"

namespace assay {

namespace fs = std::filesystem;

StagedCase::StagedCase(fs::path folder, bool overwrite)
    : folder_(std::move(folder)),
      place_(folder_ / ".assay-unfinished"),
      claim_(folder_, overwrite) {
  claim_.case_folder(folder_);
  std::error_code ignored;
  fs::remove_all(place_, ignored);  // of one that was killed
  make_folder(place_ / "output");
}

StagedCase::~StagedCase() {
  std::error_code ignored;
  fs::remove_all(place_, ignored);
}

std::vector<std::string> StagedCase::claim_written() const {
  std::vector<std::string> names;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(place_)) {
    if (std::error_code gone; entry.is_directory(gone)) continue;
    claim(names.emplace_back(entry.path().lexically_relative(place_)));
  }
  std::ranges::sort(names);
  return names;
}

void StagedCase::commit() {
  CaseFile file = read_case_file(place_);
  file.files = claim_written();
  std::erase(file.files, "case.json");
  claim_.clear();
  for (const std::string& name : file.files) {
    make_folder((folder_ / name).parent_path());
    fs::rename(place_ / name, folder_ / name);
  }
  write_case_file(folder_, file);
}

}  // namespace assay
