#include "run/timed_run.hpp"

#include <unistd.h>

#include <algorithm>
#include <iterator>

#include "assay/error.hpp"
#include "base/files.hpp"
#include "base/format.hpp"
#include "reports/html/html_report.hpp"
#include "reports/signature.hpp"
#include "reports/terminal.hpp"
#include "results/series.hpp"
#include "run/claim.hpp"
#include "run/out_folder.hpp"

namespace assay {
namespace {

// If this run dies, a page of the results that it replaces would pass for its own.
void remove_page(const std::filesystem::path& folder) {
  std::error_code ignored;
  const std::filesystem::path page = folder / kPageName;
  if (!is_symlink(page, ignored) && is_report(page)) remove(page, ignored);
}

}  // namespace

void TimingOptions::settle(const Invocation& invocation) {
  settle_selectors(invocation);
  request.suite_was_named = !suite.empty();
  if (suite.empty()) suite = "standard";
  if (suite == "smoke") request.suite = Suite::kSmoke;
  if (suite == "full") request.suite = Suite::kFull;
  if (out.empty()) out = fresh_folder();
}

Job TimingOptions::timing_job() const {
  // The wall time for one case's samples.
  constexpr double kSmokeBudgetS = 0.015;
  Job timing = probing_job(Task::kTime, Probing::Depth::kOrdinary);
  timing.sampling.samples = static_cast<int>(samples);
  timing.sampling.budget_s = suite == "smoke" ? kSmokeBudgetS : kUsualBudgetS;
  timing.sampling.warm = warm;
  timing.out = std::filesystem::path(out) / kFailuresName;
  return timing;
}

void time_plan(const TimingOptions& options, Session& session, const Plan& plan,
               const std::filesystem::path& file) {
  const Invocation& invocation = session.invocation;
  Context& context = session.results.context;
  if (!options.label.empty()) context.label = options.label;
  context.suite = options.suite;
  const TerminalStyle style = style_for(STDOUT_FILENO);
  const std::vector<std::string> left_out = context.pending;
  std::ranges::move(case_ids(plan), std::back_inserter(context.pending));
  GrowingResults growing(file, session.results);
  remove_page(file.parent_path());
  const auto conclude = [&](bool finished) {
    if (finished) context.pending = left_out;
    growing.finish(finished && left_out.empty());
    invocation.print(terminal_summary(session.results, style));
    invocation.tell("wrote " + file.string());
  };
  invocation.print(terminal_header(context, style));
  try {
    session.run(
        plan, options.timing_job(),
        [&](std::span<const CaseResult> cases, Job&) {
          invocation.print(terminal_table(context, cases, style));
        },
        [&](std::span<const CaseResult>, Job&) { growing.update(); });
  } catch (...) {
    conclude(false);
    throw;
  }
  conclude(true);
}

void write_page(const std::filesystem::path& folder, const Tell& tell) {
  const std::vector<std::filesystem::path> files = results_files_in(folder);
  if (files.empty()) return;
  Series series;
  try {
    series = read_series(folder);
  } catch (const InputError& error) {
    // Another shard may be about to replace its file from an earlier run.
    tell(fmt::format("no report.html yet: {}", error.what()));
    return;
  }
  const bool sharded = files[0].filename().string().find("-of-") != std::string::npos;
  if (sharded && (!series.missing_shards.empty() || !series.results.context.complete)) return;
  write_file(folder / kPageName, html_report(Report({&series, 1})));
  tell("wrote " + (folder / kPageName).string());
}

}  // namespace assay
