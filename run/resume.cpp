#include "run/resume.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <set>

#include "base/format.hpp"
#include "plugins/installation.hpp"
#include "results/sharing.hpp"

namespace assay {
namespace {

bool is_worth_retrying(const CaseResult& result) {
  const Status status = result.verdict.status;
  const bool only_validated = status == Status::kPass && !result.timed();
  return status == Status::kSkipped || status == Status::kTimeout || only_validated ||
         result.mishap == Mishap::kStoppedFromOutside;
}

// A checkout may be elsewhere when the run is resumed.
std::string recorded_path(const std::filesystem::path& file) {
  const std::filesystem::path inside = file.lexically_proximate(std::filesystem::current_path());
  return *inside.begin() == ".." ? without_home(file) : inside.string();
}

}  // namespace

std::string path_of_recorded(const std::string& path) {
  const char* home = std::getenv("HOME");
  return path.starts_with("~/") && home != nullptr ? home + path.substr(1) : path;
}

void note_file_read(const std::string& path, Context& context) {
  context.files_read.try_emplace(recorded_path(path), digest_of_libraries({path}));
}

std::string why_not_resumable(const Results& earlier, const Context& now, const Job& job,
                              const Plan& plan) {
  const Context& then = earlier.context;
  if (then.device != now.device) return fmt::format("it is from the device {}", then.device);
  if (!then.details.contains("build") || then.details.at("build") != now.details.at("build")) {
    return "it is from another build of assay or of a plug-in";
  }
  for (const auto& [path, digest] : then.files_read) {
    if (digest_of_libraries({path_of_recorded(path)}) != digest)
      return fmt::format("it is from another build, since {} has changed", path);
  }
  if (then.no_probes != now.no_probes) return "only one of the two runs has --no-probes";
  if (then.cpu_threads != now.cpu_threads &&
      std::ranges::any_of(
          earlier.cases, [](const CaseResult& result) { return result.timed() && !result.on_gpu; }))
    return fmt::format("its CPU cases had {} threads", then.cpu_threads);
  std::map<std::string, std::string> digests;
  for (const CaseResult& one : cases_of(plan)) digests[one.id] = one.input_digest;
  for (const CaseResult& result : earlier.cases) {
    if (is_worth_retrying(result)) continue;
    if (digests.contains(result.id) && result.input_digest != digests.at(result.id))
      return result.id + " had another input";
    if (result.seed != job.seed) return result.id + " had another seed";
    if (result.timed() && (result.cache_mode == "warm") != job.sampling.warm)
      return result.id + " had another cache mode";
  }
  return "";
}

std::vector<std::string> left_pending(const Results& earlier, const Plan& plan) {
  const std::vector<std::string> planned = case_ids(plan);
  std::set<std::string> covered(planned.begin(), planned.end());
  for (const CaseResult& result : earlier.cases) covered.insert(result.id);
  std::vector<std::string> left = earlier.context.pending;
  std::erase_if(left, [&](const std::string& id) { return covered.contains(id); });
  return left;
}

std::vector<CaseResult> take_finished(Results earlier, Plan& plan) {
  std::set<std::string> finished;
  for (const CaseResult& result : earlier.cases) {
    if (!is_worth_retrying(result)) finished.insert(result.id);
  }
  std::set<std::string> to_run;
  drop_cases(plan, [&](const CaseResult& one) {
    if (!finished.contains(one.id)) to_run.insert(one.id);
    return finished.contains(one.id);
  });
  std::erase_if(earlier.cases,
                [&](const CaseResult& result) { return to_run.contains(result.id); });
  return std::move(earlier.cases);
}

}  // namespace assay
