#include "run/profiling.hpp"

#include <unistd.h>

#include <algorithm>

#include "core/error.hpp"
#include "core/results/results_file.hpp"
#include "plugins/tools.hpp"
#include "reports/counters.hpp"
#include "reports/progress.hpp"
#include "run/claim.hpp"
#include "run/folder_lock.hpp"
#include "run/nsight.hpp"
#include "run/out_folder.hpp"
#include "run/timed_run.hpp"
#include "worker/worker.hpp"

namespace assay {
namespace {

namespace fs = std::filesystem;

CaseResult& result_of(Session& session, const PlannedWorkload& planned,
                      const RegisteredVariant& variant) {
  return *std::ranges::find(session.results.cases,
                            case_id(*planned.problem, variant.name, planned.params),
                            &CaseResult::id);
}

void count_all(const Profiler& profiler, Session& session, const std::vector<PlannedWorkload>& plan,
               const fs::path& file) {
  std::vector<double> costs;
  for (const PlannedWorkload& planned : plan)
    costs.resize(costs.size() + planned.variants.size(), 1);
  const std::string metrics = metrics_for(session.results.context.device);
  Progress progress(costs);
  for (const PlannedWorkload& planned : plan) {
    std::vector<CaseResult> counted;
    for (const RegisteredVariant* variant : planned.variants) {
      CaseResult& result = result_of(session, planned, *variant);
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
  std::vector<PlannedWorkload> plan = options.settle(invocation);
  const FolderLock lock(options.out);
  const fs::path file = fs::path(options.out) / "results.json";
  Claim claim(options.out, options.overwrite);
  claim.results({file});
  claim.file(fs::path(options.out) / kPageName);
  require_tool(options.tool == "ncu" ? kNcu : kNsys);
  Session session(options, invocation, Task::kMeasure);
  drop_cases(plan, [](const PlannedWorkload&, const RegisteredVariant& variant) {
    return variant.side == Side::kCpu;
  });
  if (plan.empty())
    throw InputError("the selectors name no GPU variant, and only those can be profiled");
  settle_plan(plan, options.request, true, invocation);
  require_writable(file);
  session.results.context.files_written = report_names(options.tool, plan);
  for (const std::string& name : session.results.context.files_written)
    claim.file(fs::path(options.out) / name);
  claim.failures(case_ids(plan));
  claim.clear();
  time_plan(options, session, plan, file);
  session.supervisor.finish();  // the GPU is the tool's from here on

  drop_cases(plan, [&](const PlannedWorkload& planned, const RegisteredVariant& variant) {
    return !result_of(session, planned, variant).timed();
  });
  const Profiler profiler{worker_command(invocation.loaded.plugins), invocation.passed_on,
                          options.out, options.kernels, options.timing_job()};
  if (options.tool == "ncu") {
    count_all(profiler, session, plan, file);
  } else if (!plan.empty()) {
    invocation.tell("wrote " + profiler.record_timeline(plan).string());
  }
  write_page(options.out, invocation);
  return session.exit_code();
}

}  // namespace assay
