#include "run/claim.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "assay/error.hpp"
#include "base/format.hpp"
#include "device/nvtx.hpp"
#include "formats/case_folder.hpp"
#include "reports/signature.hpp"
#include "results/results_file.hpp"
#include "results/series.hpp"

namespace assay {
namespace {

namespace fs = std::filesystem;

std::optional<Results> results_if_any(const fs::path& file) {
  try {
    return read_results(file);
  } catch (const InputError&) {
    return std::nullopt;
  }
}

// A results file is data, and must not be able to name a file elsewhere.
bool is_in_folder(const fs::path& name) {
  return !name.empty() && name == name.filename() && name != "..";
}

}  // namespace

void Claim::results(const std::vector<Path>& own, const std::function<bool(const Path&)>& stays) {
  for (const Path& earlier : results_files_in(folder_)) {
    if (stays && stays(earlier)) continue;
    if (std::ranges::count(own, earlier) == 0 && !results_if_any(earlier)) {
      throw InputError(fmt::format(
          "{} holds no results of assay's, and reports would take it for some. Move it, or choose "
          "another folder",
          earlier.string()));
    }
    earlier_run(earlier);
  }
  for (const char* side : {"old", "new"}) {
    const Path earlier = folder_ / side / "results.json";
    if (std::ranges::count(own, earlier) > 0 ||
        results_if_any(earlier).value_or(Results{}).context.details.contains(kPairingDetail))
      earlier_run(earlier);
  }
}

void Claim::earlier_run(const Path& results_file) {
  if (std::error_code ignored; !exists(results_file, ignored)) return;
  file(results_file);
  const Results earlier = results_if_any(results_file).value_or(Results{});
  std::vector<std::string> names = earlier.context.files_written;
  if (is_report(folder_ / kPageName)) names.emplace_back(kPageName);
  for (const CaseResult& result : earlier.cases) {
    if (result.counters) names.push_back(Path(result.counters->report).filename());
    if (const Path name = Path(result.saved_to).filename(); is_in_folder(name))
      doom_case(folder_ / kFailuresName / name);
  }
  // A run that was killed may have saved one of these, and not yet have said so.
  for (const std::string& id : earlier.context.pending)
    doom_case(folder_ / kFailuresName / nvtx_name(id));
  for (const std::string& name : names) {
    if (is_in_folder(name)) doomed_.push_back(folder_ / name);
  }
  doomed_.push_back(results_file);
}

void Claim::failures(const std::vector<CaseResult>& cases) {
  for (const CaseResult& one : cases) {
    if (one.nvtx_range.empty()) continue;
    file(folder_ / kFailuresName / one.nvtx_range);
    doom_case(folder_ / kFailuresName / one.nvtx_range);
  }
}

void Claim::case_folder(const Path& folder) {
  file(folder / "case.json");
  doom_case(folder);
}

void Claim::doom_case(const Path& folder) {
  std::ranges::move(files_of_case(folder), std::back_inserter(doomed_));
}

void Claim::file(const Path& path) const {
  // Writing to a device or a pipe replaces nothing.
  if (std::error_code ignored; overwrite_ || !exists(path, ignored) || is_other(path, ignored))
    return;
  throw InputError(
      fmt::format("{} exists already. Choose another place, or pass --overwrite", path.string()));
}

void Claim::clear() {
  std::error_code ignored;
  for (const Path& path : std::exchange(doomed_, {})) {
    if (is_directory(path, ignored)) continue;
    fs::remove(path, ignored);
    const Path inside = path.lexically_relative(folder_);
    for (Path above = inside.parent_path(); !above.empty() && *above.begin() != "..";
         above = above.parent_path()) {
      if (!is_symlink(folder_ / above, ignored)) fs::remove(folder_ / above, ignored);
    }
  }
}

}  // namespace assay
