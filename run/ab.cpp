#include "run/ab.hpp"

#include <unistd.h>

#include <algorithm>
#include <set>

#include "assay/error.hpp"
#include "base/files.hpp"
#include "base/format.hpp"
#include "base/text.hpp"
#include "results/results_file.hpp"
#include "results/series.hpp"
#include "run/claim.hpp"
#include "run/folder_lock.hpp"
#include "run/out_folder.hpp"
#include "run/source_state.hpp"

namespace assay {
namespace {

namespace fs = std::filesystem;

constexpr std::array kVersions{Version::kOld, Version::kNew};

Results results_of_version(const Results& both, Version version) {
  Results own{both.context};
  for (const CaseResult& result : both.cases) {
    if (result.version == version) own.cases.emplace_back(result).version = Version::kBoth;
  }
  return own;
}

// Drops the other version's file, and names this one's as the user did.
void keep_sources_of(const AbOptions& options, std::size_t side, std::vector<SourceFile>& sources) {
  const Revision& own = options.revisions.at(side);
  std::erase_if(sources, [&](const SourceFile& source) {
    const bool is_checked_out =
        options.checkouts && source.file.starts_with(options.checkouts->folder().string());
    return source.file != own.version.path &&
           (is_checked_out || source.file == options.revisions.at(1 - side).version.path);
  });
  for (SourceFile& source : sources) {
    if (source.file != own.version.path) continue;
    source.file = options.given.at(side);
    if (!own.commit.empty()) source = {source.file, own.commit.substr(0, kCommitDigits)};
  }
}

void require_namesakes(const Plan& plan) {
  std::array<std::set<std::string>, 2> names;
  for (const CaseResult& one : cases_of(plan))
    names.at(one.version == Version::kNew ? 1 : 0).insert(one.problem + "/" + one.variant);
  if (std::ranges::any_of(names[0],
                          [&](const std::string& name) { return names[1].contains(name); }))
    return;
  throw InputError(
      fmt::format("ab compares variants of the same name, and OLD has [{}] where NEW has [{}]",
                  join({names[0].begin(), names[0].end()}, ", "),
                  join({names[1].begin(), names[1].end()}, ", ")));
}

}  // namespace

void AbOptions::add_versions(PluginRequest& plugins) {
  for (std::size_t i = 0; i < given.size(); ++i)
    revisions.at(i) = resolve_revision(given.at(i), kVersions.at(i), plugins.flags, checkouts);
  // Scripts are known by their paths.
  std::string& old_file = revisions[0].version.path;
  if (old_file == revisions[1].version.path)
    old_file = fs::path(old_file).parent_path() / "." / fs::path(old_file).filename();
  plugins.versions = {revisions[1].version, revisions[0].version};
  // The problem may be in one of the files that both sides share, and may have changed there.
  for (const std::string& file : plugins.files) {
    const fs::path then = revisions[0].earlier(file);
    if (!then.empty() && (is_source(file) || is_script(file)))
      plugins.versions.push_back({Version::kOldProblems, then, revisions[0].version.flags});
    if (then.empty() && revisions[0].has_place_for(file)) unknown_then = file;
  }
}

AbFolders run_ab(AbOptions options, const Invocation& invocation) {
  options.settle(invocation);
  const FolderLock lock(options.out);
  const std::array files{fs::path(options.out) / "old/results.json",
                         fs::path(options.out) / "new/results.json"};
  Claim claim(options.out, options.overwrite);
  claim.results({files.begin(), files.end()});
  Session session(options, invocation);
  Plan plan = session.plan(options.request);
  drop_cases(plan, [](const CaseResult& one) { return one.version == Version::kBoth; });
  require_namesakes(plan);
  session.begin(Task::kMeasure);
  claim.failures(cases_of(plan));
  for (const fs::path& file : files) require_writable(file);
  claim.clear();

  Context& context = session.results.context;
  context.suite = options.suite;
  context.details[kPairingDetail] = fmt::format("{} {}", context.date, getpid());
  const auto write = [&](bool complete) {
    context.complete = complete;
    for (std::size_t i = 0; i < files.size(); ++i) {
      Results own = results_of_version(session.results, kVersions.at(i));
      for (CaseResult& result : own.cases) {
        if (i == 0 && is_failure(result.verdict.status) && !options.unknown_then.empty())
          result.reference.differs =
              fmt::format("OLD fails today's {}, which its revision lacks", options.unknown_then);
      }
      own.context.label = options.label + (options.label.empty() ? "" : ": ") + options.given.at(i);
      keep_sources_of(options, i, own.context.sources);
      make_folder(files.at(i).parent_path());
      write_results(files.at(i), own);
    }
  };
  Job job = options.timing_job();
  job.sampling.paired = true;
  job.sampling.budget_s *= 2;
  job.sampling.threshold = options.threshold;
  try {
    session.run(plan, job, nullptr);
  } catch (...) {
    write(false);
    throw;
  }
  write(true);
  invocation.tell(fmt::format("wrote {} and {}", files[0].string(), files[1].string()));
  return {files[0].parent_path(), files[1].parent_path(),
          !checked_nothing(session.results.cases, invocation)};
}

}  // namespace assay
