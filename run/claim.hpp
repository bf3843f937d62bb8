// Taking a folder for a run: nothing in it is replaced without --overwrite, and with that an
// earlier run goes whole while all else stays.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "results/results.hpp"

namespace assay {

constexpr const char* kPageName = "report.html";
constexpr const char* kFailuresName = "failures";

class Claim {
 public:
  using Path = std::filesystem::path;

  Claim(Path folder, bool overwrite) : folder_(std::move(folder)), overwrite_(overwrite) {}

  // These throw InputError for what is there, unless it may be overwritten. They change nothing.

  // The results in the folder, apart from those that stay, since reports would mix them with the
  // new run's. That will write the `own` ones.
  void results(const std::vector<Path>& own,
               const std::function<bool(const Path&)>& stays = nullptr);
  // One such file, with all that its run wrote.
  void earlier_run(const Path& results_file);
  // The places where these cases would be saved if they failed.
  void failures(const std::vector<CaseResult>& cases);
  void case_folder(const Path& folder);
  // Any other that the run may write. It is left until then.
  void file(const Path& path) const;

  // Removes what the earlier run wrote, and the folders that this empties.
  void clear();

 private:
  void doom_case(const Path& folder);

  Path folder_;
  bool overwrite_;
  std::vector<Path> doomed_;
};

}  // namespace assay
