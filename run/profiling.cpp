#include "run/profiling.hpp"

#include <unistd.h>

#include <algorithm>

#include "assay/error.hpp"
#include "plugins/tools.hpp"
#include "reports/counters.hpp"
#include "reports/progress.hpp"
#include "results/results_file.hpp"
#include "run/claim.hpp"
#include "run/folder_lock.hpp"
#include "run/nsight.hpp"
#include "run/out_folder.hpp"
#include "run/timed_run.hpp"

namespace assay {
namespace {

namespace fs = std::filesystem;

CaseResult& result_of(Session& session, const CaseResult& planned) {
  return *std::ranges::find(session.results.cases, planned.id, &CaseResult::id);
}

void count_all(const Profiler& profiler, Session& session, const Plan& plan, const fs::path& file) {
  const std::string metrics = metrics_for(session.results.context.device);
  Progress progress(std::vector<double>(cases_of(plan).size(), 1));
  for (const PlannedWorkload& planned : plan) {
    std::vector<CaseResult> counted;
    for (const CaseResult& one : planned.cases) {
      CaseResult& result = result_of(session, one);
      progress.step("ncu " + result.id);
      result.counters = profiler.count(planned, result, metrics);
      write_results(file, session.results);
      counted.push_back(result);
    }
    progress.clear();
    session.invocation.print(terminal_counters(counted, style_for(STDOUT_FILENO)));
  }
  session.invocation.tell("wrote the .ncu-rep files in " + profiler.folder.string());
}

}  // namespace

int run_profile(ProfileOptions options, const Invocation& invocation) {
  options.require_gpu = true;
  options.settle(invocation);
  const FolderLock lock(options.out);
  const fs::path file = fs::path(options.out) / "results.json";
  Claim claim(options.out, options.overwrite);
  claim.results({file});
  claim.file(fs::path(options.out) / kPageName);
  require_tool(options.tool == "ncu" ? kNcu : kNsys);
  Session session(options, invocation);
  Plan plan = session.plan(options.request);
  session.begin(Task::kMeasure);
  drop_cases(plan, [](const CaseResult& one) { return !one.on_gpu; });
  if (plan.empty())
    throw InputError("the selectors name no GPU variant, and only those can be profiled");
  require_writable(file);
  session.results.context.files_written = report_names(options.tool, plan);
  for (const std::string& name : session.results.context.files_written)
    claim.file(fs::path(options.out) / name);
  claim.failures(cases_of(plan));
  claim.clear();
  time_plan(options, session, plan, file);
  session.supervisor.finish();  // the GPU is the tool's from here on

  drop_cases(plan, [&](const CaseResult& one) { return !result_of(session, one).timed(); });
  const Profiler profiler{invocation.host, invocation.passed_on, options.out, options.kernels,
                          options.timing_job()};
  if (options.tool == "ncu") {
    count_all(profiler, session, plan, file);
  } else if (!plan.empty()) {
    invocation.tell("wrote " + profiler.record_timeline(plan).string());
  }
  write_page(options.out, invocation.tell);
  return session.exit_code();
}

}  // namespace assay
