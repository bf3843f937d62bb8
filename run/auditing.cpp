#include "run/auditing.hpp"

#include <unistd.h>

#include <algorithm>

#include "core/error.hpp"
#include "core/host_memory.hpp"
#include "core/settings.hpp"
#include "core/stopwatch.hpp"
#include "core/text.hpp"
#include "reports/audit.hpp"
#include "run/session.hpp"
#include "run/suite.hpp"

namespace assay {
namespace {

void run_own_mutants(const WorkloadOptions& options, Session& session, const Problem& problem,
                     std::vector<CaseResult>& results) {
  Job job = options.job(Task::kValidate);
  job.input.clear();  // each names its own workload
  for (const RegisteredVariant* mutant : mutants_of(problem)) {
    const PlannedWorkload planned{
        {&problem, {mutant}},
        complete_params(problem, sweep(problem.params, mutant->caught_on).at(0))};
    WorkloadRun run;
    run_workload(session.supervisor, session.results.context, planned, job, nullptr, run);
    results.insert(results.end(), run.cases.begin(), run.cases.end());
  }
}

void run_generic_mutants(const WorkloadOptions& options, Session& session,
                         const PlannedWorkload& planned, std::vector<CaseResult>& results,
                         const std::function<void()>& on_idle = nullptr) {
  Job job = job_for(planned, options.job(Task::kAudit));
  job.variants = {"generic"};
  const auto on_case = [&](const std::string&, CaseResult result) {
    results.push_back(std::move(result));
  };
  const auto on_loss = [&](const std::string& name, Verdict verdict) {
    results.push_back({case_id(*planned.problem, name, planned.params), job.problem, name,
                       planned.params, std::move(verdict)});
  };
  session.supervisor.run(job, {.on_idle = on_idle, .on_case = on_case, .on_loss = on_loss});
}

// A bound that holds for one element type may be useless for another, so all are tried.
Request request_for(const Problem& problem, Request request, Sizes Suites::*suite) {
  request.selectors = {problem.name};
  request.suite = suite;
  std::erase_if(request.settings, [&](const std::string& text) {
    return std::ranges::count(problem.params, parse_setting(text).key, &Param::name) == 0;
  });
  for (const ArraySpec& spec : problem.arrays) {
    const std::string& key = spec.element.param;
    const auto sets_it = [&](const std::string& text) { return parse_setting(text).key == key; };
    if (key.empty() || !request.input.empty() || std::ranges::any_of(request.settings, sets_it))
      continue;
    request.settings.push_back(key + "=" + join(find_param(problem.params, key).choices, ","));
  }
  return request;
}

struct OutOfTime : std::exception {};

// Bounds go slack at real sizes. Returns the workloads that the budget or the memory did not allow.
std::vector<std::string> run_standard_sizes(const AuditOptions& options, Session& session,
                                            const Problem& problem,
                                            std::vector<CaseResult>& results) {
  // No machine spoils and judges outputs faster than this, so larger ones are not even begun.
  constexpr double kMostBytesPerThreadS = 2e6;
  const auto size_of = [](const PlannedWorkload& one) {
    return footprint(*one.problem, one.params);
  };
  std::vector<PlannedWorkload> plan =
      make_plan(request_for(problem, options.request, &Suites::standard), true);
  std::ranges::sort(plan, {},
                    [&](const PlannedWorkload& one) { return size_of(one).working_bytes; });
  std::vector<std::string> untried;
  const Stopwatch clock;
  for (const PlannedWorkload& planned : plan) {
    const std::string id = case_id(problem, "lost_precision", planned.params);
    if (std::ranges::count(results, id, &CaseResult::id) > 0) continue;
    const Footprint size = size_of(planned);
    const double least_s =
        size.output_bytes / kMostBytesPerThreadS / session.results.context.cpu_threads;
    try {
      if (clock.seconds() + least_s > options.budget_s) throw OutOfTime();
      require_host_memory(3 * (size.working_bytes + size.expected_bytes), "the workload");
      run_generic_mutants(options, session, planned, results, [&] {
        if (clock.seconds() > options.budget_s) throw OutOfTime();
      });
    } catch (const OutOfTime&) {
      untried.push_back(workload_key(problem, planned.params));
    } catch (const OutOfMemory&) {
      untried.push_back(workload_key(problem, planned.params) + " (too large for this machine)");
    }
  }
  return untried;
}

}  // namespace

int run_audit(AuditOptions options, const Invocation& invocation) {
  options.settle_selectors(invocation);
  options.request.suite = nullptr;
  options.request.needs_variants = false;
  std::vector<const Problem*> problems;
  for (const PlannedWorkload& planned : make_plan(options.request, false)) {
    if (std::ranges::count(problems, planned.problem) == 0) problems.push_back(planned.problem);
  }
  Session session(options, invocation, Task::kDescribe);
  std::vector<CaseResult> all;
  for (const Problem* problem : problems) {
    std::vector<CaseResult> results;
    run_own_mutants(options, session, *problem, results);
    for (const PlannedWorkload& planned :
         make_plan(request_for(*problem, options.request, &Suites::smoke), false)) {
      run_generic_mutants(options, session, planned, results);
    }
    const std::vector<std::string> untried =
        run_standard_sizes(options, session, *problem, results);
    invocation.print(audit_table(results, style_for(STDOUT_FILENO), untried));
    all.insert(all.end(), results.begin(), results.end());
  }
  invocation.print(audit_summary(all));
  if (std::ranges::any_of(all, survived)) return kVerdictFailed;
  return checked_nothing(all, invocation) ? kMachineLacks : kAllWell;
}

}  // namespace assay
