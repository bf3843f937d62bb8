// assay run: validate, time, print the tables and write the results.
#include <algorithm>
#include <memory>

#include "bench/resume.hpp"
#include "bench/shard.hpp"
#include "bench/suite.hpp"
#include "bench/winners.hpp"
#include "cli/out_folder.hpp"
#include "cli/timed_run.hpp"
#include "core/error.hpp"
#include "core/format.hpp"
#include "core/formats/files.hpp"
#include "core/results/results_file.hpp"
#include "core/results/series.hpp"
#include "core/text.hpp"
#include "reports/gbench.hpp"
#include "validate/process.hpp"

namespace assay::cli::run_command {
namespace {

namespace fs = std::filesystem;

struct Options : TimingOptions {
  std::string gbench_out;
  std::string shard_text;
  Shard shard;
  std::int64_t repeat = 0;
  bool dry_run = false;
  bool resume = false;

  // One for each process.
  std::vector<fs::path> results_files() const {
    const std::string stem =
        shard.count > 0 ? fmt::format("results-{}-of-{}", shard.index, shard.count) : "results";
    if (repeat == 0) return {fs::path(out) / (stem + ".json")};
    std::vector<fs::path> files;
    for (std::int64_t k = 1; k <= repeat; ++k) {
      files.push_back(fs::path(out) / fmt::format("{}-{}.json", stem, k));
    }
    return files;
  }
};

void settle_shard(Options& options) {
  if (options.shard_text.empty()) return;
  options.shard = parse_shard(options.shard_text);
  if (options.out.empty() && !options.dry_run) {
    throw InputError("--shard needs --out, the folder that all shards share");
  }
  if (options.device.empty()) options.local_rank = options.shard.local_rank;
}

// Reports take a whole folder, so results of another run in it would be mixed with this one's.
// Returns those that --overwrite is to remove.
std::vector<fs::path> claim_folder(const Options& options) {
  const std::vector<fs::path> ours = options.results_files();
  const std::string of_all = fmt::format("-of-{}", options.shard.count);
  std::vector<fs::path> replaced;
  for (const fs::path& file : results_files_in(options.out)) {
    const std::string name = file.filename().string();
    const bool sibling =
        (name.ends_with(of_all + ".json") || name.find(of_all + "-") != std::string::npos) &&
        !name.starts_with(fmt::format("results-{}-of-", options.shard.index));
    if (sibling || (options.resume && std::ranges::count(ours, file) > 0)) continue;
    refuse_to_overwrite(file, options.overwrite);
    replaced.push_back(file);
  }
  return replaced;
}

void check_gbench_out(const Options& options) {
  const fs::path file = options.gbench_out;
  if (file.empty()) return;
  const bool among_results = is_results_file_name(file.filename()) &&
                             weakly_canonical(absolute(file)).parent_path() / "" ==
                                 weakly_canonical(fs::absolute(options.out)) / "";
  if (among_results || holds_results(file)) {
    throw InputError(fmt::format("--benchmark_out {} would take the place of assay's own results",
                                 file.string()));
  }
}

void resume_from(const fs::path& file, const Options& options, Session& session,
                 std::vector<PlannedWorkload>& plan) {
  if (std::error_code ignored; !exists(file, ignored)) return;
  Results earlier = read_results(file);
  const std::string obstacle =
      why_not_resumable(earlier, session.results.context, options.timing_job(), plan);
  if (obstacle.empty()) {
    session.results.context.label = earlier.context.label;
    const auto& left = session.results.context.pending = left_pending(earlier, plan);
    if (!left.empty()) {
      print_message(
          fmt::format("note: the run stays incomplete, since it lacks {} that these arguments "
                      "leave out, such as {}",
                      counted(std::ssize(left), "case"), left.front()));
    }
    session.results.cases = take_finished(std::move(earlier), plan);
    print_message(fmt::format("keeping {} from {}",
                              counted(std::ssize(session.results.cases), "case"), file.string()));
  } else if (!options.overwrite) {
    throw InputError(
        fmt::format("cannot resume {}: {}. Choose another --out, or add --overwrite to begin again",
                    file.string(), obstacle));
  }
}

void time_finalists_again(const Options& options, Session& session,
                          const std::vector<PlannedWorkload>& plan, const fs::path& file) {
  for (const PlannedWorkload& planned : plan) {
    const PlannedWorkload best = finalists(planned, session.results.cases);
    if (best.variants.empty()) continue;
    WorkloadRun again;
    run_workload(session.supervisor, session.results.context, best, options.timing_job(), nullptr,
                 again);
    for (const CaseResult& result : again.cases) {
      if (!is_failure(result.verdict.status)) continue;
      *std::ranges::find(session.results.cases, result.id, &CaseResult::id) = result;
      write_results(file, session.results);
      print_result(
          fmt::format("{} failed when timed again: {}\n", result.id, result.verdict.reason));
    }
    print_result(name_winners(best, again.cases));
  }
}

int list_cases(const Options& options, const Invocation& invocation,
               std::vector<PlannedWorkload>& plan) {
  settle_plan(plan, options.request, Session(options, invocation, Task::kDescribe).has_gpu());
  for (const std::string& id : case_ids(share_of(plan, options.shard))) print_result(id + "\n");
  return kAllWell;
}

int run_into(const fs::path& file, const Options& options, Session& session,
             const std::vector<PlannedWorkload>& whole_plan) {
  const std::vector<PlannedWorkload> share = share_of(whole_plan, options.shard);
  std::vector<PlannedWorkload> plan = share;
  session.results.context.shard = options.shard.index;
  session.results.context.shards = options.shard.count;
  if (options.shard.count > 0)
    session.results.context.details["plan"] = plan_digest(whole_plan, options.seed);
  if (options.resume) resume_from(file, options, session, plan);
  time_plan(options, session, plan, file);
  time_finalists_again(options, session, share, file);
  return session.exit_code();
}

int run(Options options, const Invocation& invocation) {
  if (options.resume && options.out.empty())
    throw InputError("--resume needs --out, the folder to carry on in");
  settle_shard(options);
  std::vector<PlannedWorkload> plan = options.settle(invocation);
  if (options.dry_run) return list_cases(options, invocation, plan);
  const std::vector<fs::path> files = options.results_files();
  const std::vector<fs::path> replaced = claim_folder(options);
  check_gbench_out(options);

  int exit_code = kAllWell;
  try {
    for (const fs::path& file : files) {
      Session session(options, invocation, Task::kMeasure);
      require_writable(file);
      if (file == files.front()) {
        settle_plan(plan, options.request, session.has_gpu());
        if (!options.gbench_out.empty()) require_writable(options.gbench_out);
        for (const fs::path& old : replaced) fs::remove(old);
      }
      const int own = run_into(file, options, session, plan);
      if (exit_code != kVerdictFailed && own != kAllWell) exit_code = own;
    }
  } catch (const Interrupted&) {
    write_page(options.out);
    throw;
  }
  write_page(options.out);
  if (!options.gbench_out.empty())
    write_file(options.gbench_out, series_gbench_json(read_series(options.out)));
  return exit_code;
}

Action define(Arguments& arguments) {
  auto options = std::make_shared<Options>();
  options->declare_timing(arguments);
  arguments.integer("--repeat", options->repeat, 1, 1000,
                    "Run in N processes, each writing results-K.json");
  arguments.text("--shard", "I/N|auto", options->shard_text,
                 "Run share I (from 0) of N; auto asks Slurm or MPI");
  arguments.flag("--resume", options->resume,
                 "Skip the cases that DIR holds from this build and device");
  arguments.flag("--dry-run", options->dry_run, "List the cases and run nothing");
  arguments.text("--benchmark_out", "FILE", options->gbench_out,
                 "Also write Google Benchmark's JSON");
  return [options](const Invocation& invocation) { return run(*options, invocation); };
}

const RegisterSubcommand subcommand{
    {"run", "Validate and time variants, and write the results",
     "  assay run --suite smoke\n"
     "  assay run gray_scott --set width=2^12 --set height=1000,2000\n"
     "  assay run 'particles/soa*' --input examples/particles.csv\n"
     "  assay run --with examples/reduce.cu --tune BLOCK=128,256,512",
     define}};

}  // namespace
}  // namespace assay::cli::run_command
