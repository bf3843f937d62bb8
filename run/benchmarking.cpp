#include "run/benchmarking.hpp"

#include <algorithm>
#include <map>

#include "assay/error.hpp"
#include "base/files.hpp"
#include "base/format.hpp"
#include "base/process.hpp"
#include "base/text.hpp"
#include "reports/gbench.hpp"
#include "reports/signature.hpp"
#include "results/results_file.hpp"
#include "results/series.hpp"
#include "results/sharing.hpp"
#include "run/claim.hpp"
#include "run/folder_lock.hpp"
#include "run/out_folder.hpp"
#include "run/resume.hpp"
#include "run/shard.hpp"
#include "run/timed_run.hpp"
#include "run/winners.hpp"

namespace assay {
namespace {

namespace fs = std::filesystem;

// One for each process.
std::vector<fs::path> results_files(const RunOptions& options) {
  const std::string stem =
      options.shard.count > 0
          ? fmt::format("results-{}-of-{}", options.shard.index, options.shard.count)
          : "results";
  if (options.repeat == 0) return {fs::path(options.out) / (stem + ".json")};
  std::vector<fs::path> files;
  for (std::int64_t k = 1; k <= options.repeat; ++k) {
    files.push_back(fs::path(options.out) / fmt::format("{}-{}.json", stem, k));
  }
  return files;
}

void settle_shard(RunOptions& options) {
  if (options.shard_text.empty()) return;
  options.shard = parse_shard(options.shard_text);
  if (options.out.empty() && !options.dry_run) {
    throw InputError("--shard needs --out, the folder that all shards share");
  }
  if (options.device.empty()) options.local_rank = options.shard.local_rank;
}

bool is_in(const fs::path& folder, const fs::path& file) {
  return weakly_canonical(absolute(file)).parent_path() / "" ==
         weakly_canonical(absolute(folder)) / "";
}

void refuse_gbench_among_results(const RunOptions& options) {
  const fs::path file = options.gbench_out;
  if (file.empty() || (!is_results_file_name(file.filename()) && file.filename() != kPageName))
    return;
  if (is_in(options.out, file) || exists(file)) {
    throw InputError(fmt::format("--benchmark_out {} would take the place of assay's own results",
                                 file.string()));
  }
}

// The other shards' results stay, and so do those that are to be resumed.
Claim claim_folder(const RunOptions& options) {
  const std::vector<fs::path> ours = results_files(options);
  const std::string of_all = fmt::format("-of-{}", options.shard.count);
  Claim claim(options.out, options.overwrite);
  claim.results(ours, [&](const fs::path& file) {
    const std::string name = file.filename().string();
    const bool sibling =
        (name.ends_with(of_all + ".json") || name.find(of_all + "-") != std::string::npos) &&
        !name.starts_with(fmt::format("results-{}-of-", options.shard.index));
    return sibling || (options.resume && std::ranges::count(ours, file) > 0);
  });
  refuse_gbench_among_results(options);
  const std::vector<fs::path> earlier = results_files_in(options.out);
  const bool carries_on = (options.resume || options.shard.count > 0) && !earlier.empty();
  if (const fs::path page = fs::path(options.out) / kPageName; !carries_on || !is_report(page))
    claim.file(page);
  const auto was_its_own = [&](const fs::path& file) {
    if (!is_report(file)) return false;
    const std::string name = without_home(file);
    return std::ranges::any_of(
        shell_words(read_results(earlier[0]).context.command),
        [&](const std::string& word) { return word == name || word == "--benchmark_out=" + name; });
  };
  if (!carries_on || !was_its_own(options.gbench_out)) claim.file(options.gbench_out);
  return claim;
}

void resume_from(const fs::path& file, const RunOptions& options, Session& session, Plan& plan) {
  if (std::error_code ignored; !exists(file, ignored)) return;
  Results earlier = read_results(file);
  const std::string obstacle =
      why_not_resumable(earlier, session.results.context, options.timing_job(), plan);
  if (obstacle.empty()) {
    session.results.context.label = earlier.context.label;
    session.results.context.files_read = earlier.context.files_read;
    std::ranges::copy(earlier.context.files_written,
                      std::back_inserter(session.results.context.files_written));
    const auto& left = session.results.context.pending = left_pending(earlier, plan);
    if (!left.empty()) {
      session.invocation.tell(
          fmt::format("note: the run stays incomplete, since it lacks {} that these arguments "
                      "leave out, such as {}",
                      counted(std::ssize(left), "case"), left.front()));
    }
    session.results.cases = take_finished(std::move(earlier), plan);
    session.invocation.tell(fmt::format(
        "keeping {} from {}", counted(std::ssize(session.results.cases), "case"), file.string()));
  } else if (!options.overwrite) {
    throw InputError(
        fmt::format("cannot resume {}: {}. Choose another --out, or add --overwrite to begin again",
                    file.string(), obstacle));
  } else {
    Claim claim(options.out, true);
    claim.earlier_run(file);
    claim.clear();
  }
}

void time_finalists_again(const RunOptions& options, Session& session, const Plan& plan,
                          const fs::path& file) {
  for (const PlannedWorkload& planned : plan) {
    const PlannedWorkload best = finalists(planned, session.results.cases);
    if (best.cases.empty()) continue;
    std::vector<CaseResult> again;
    session.supervisor.run(best, options.timing_job(), again);
    for (const CaseResult& result : again) {
      if (!is_failure(result.verdict.status)) continue;
      *std::ranges::find(session.results.cases, result.id, &CaseResult::id) = result;
      write_results(file, session.results);
      session.invocation.print(
          fmt::format("{} failed when timed again: {}\n", result.id, result.verdict.reason));
    }
    session.invocation.print(name_winners(best, again));
  }
}

int list_cases(const RunOptions& options, const Invocation& invocation) {
  Session session(options, invocation);
  const Plan plan = session.plan(options.request);
  session.begin(Task::kDescribe);
  for (const std::string& id : case_ids(share_of(plan, options.shard))) invocation.print(id + "\n");
  return kAllWell;
}

// The next repeat's file is there, empty and incomplete, before this one's can be complete. So the
// folder never passes for a whole run, however and whenever the run is stopped.
void announce_repeat_after(const fs::path& file, const RunOptions& options, Context context,
                           const Plan& share) {
  const std::vector<fs::path> files = results_files(options);
  const auto next = std::ranges::find(files, file) + 1;
  if (std::error_code ignored; next == files.end() || exists(*next, ignored)) return;
  if (!options.label.empty()) context.label = options.label;
  context.complete = false;
  context.pending = case_ids(share);
  write_results(*next, {std::move(context)});
}

int run_into(const fs::path& file, const RunOptions& options, Session& session,
             const Plan& whole_plan) {
  const Plan share = share_of(whole_plan, options.shard);
  Plan plan = share;
  session.results.context.shard = options.shard.index;
  session.results.context.shards = options.shard.count;
  if (options.shard.count > 0)
    session.results.context.details["plan"] = plan_digest(whole_plan, options.request.seed);
  if (!options.gbench_out.empty() && is_in(options.out, options.gbench_out))
    session.results.context.files_written = {fs::path(options.gbench_out).filename()};
  if (options.resume) resume_from(file, options, session, plan);
  announce_repeat_after(file, options, session.results.context, share);
  time_plan(options, session, plan, file);
  time_finalists_again(options, session, share, file);
  // A shard's share may hold nothing that a variant takes, while another's does.
  const bool others_may_check = options.shard.count > 1 && (share.empty() || session.has_gpu());
  return session.exit_code(!others_may_check);
}

void count_failures(const std::vector<CaseResult>& all, std::size_t processes,
                    const Invocation& invocation) {
  std::map<std::string, int> failures;
  for (const CaseResult& result : all) {
    if (is_failure(result.verdict.status)) ++failures[result.id];
  }
  for (const auto& [id, count] : failures)
    invocation.print(fmt::format("{} failed in {} of the {} processes\n", id, count, processes));
}

// For the last shard to end.
int exit_code_of_all_shards(const RunOptions& options, const Invocation& invocation) {
  try {
    const Series all = read_series(options.out);
    const bool is_whole = all.missing_shards.empty() && all.results.context.complete;
    return is_whole && checked_nothing(all.results.cases, invocation) ? kMachineLacks : kAllWell;
  } catch (const InputError&) {
    return kAllWell;  // another shard is about to replace its file from an earlier run
  }
}

}  // namespace

int run_benchmarks(RunOptions options, const Invocation& invocation) {
  if (options.resume && options.out.empty())
    throw InputError("--resume needs --out, the folder to carry on in");
  settle_shard(options);
  options.settle(invocation);
  if (options.dry_run) return list_cases(options, invocation);
  const FolderLock lock(options.out, options.shard.index, options.shard.count);
  const std::vector<fs::path> files = results_files(options);
  Claim claim = claim_folder(options);

  Plan plan;
  int exit_code = kAllWell;
  std::vector<CaseResult> all;
  try {
    for (const fs::path& file : files) {
      if (file != files.front()) invocation.host.finish();
      Session session(options, invocation);
      if (file == files.front()) plan = session.plan(options.request);
      session.begin(Task::kMeasure);
      require_writable(file);
      if (file == files.front()) {
        if (!options.gbench_out.empty()) require_writable(options.gbench_out);
        if (!options.resume) claim.failures(cases_of(share_of(plan, options.shard)));
        claim.clear();
      }
      const int own = run_into(file, options, session, plan);
      if (exit_code != kVerdictFailed && own != kAllWell) exit_code = own;
      std::ranges::move(session.results.cases, std::back_inserter(all));
    }
  } catch (const Interrupted&) {
    write_page(options.out, invocation.tell);
    throw;
  }
  if (files.size() > 1) count_failures(all, files.size(), invocation);
  write_page(options.out, invocation.tell);
  if (!options.gbench_out.empty())
    write_file(options.gbench_out, series_gbench_json(read_series(options.out)));
  return exit_code == kAllWell && options.shard.count > 1
             ? exit_code_of_all_shards(options, invocation)
             : exit_code;
}

}  // namespace assay
