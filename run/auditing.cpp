#include "run/auditing.hpp"

#include <unistd.h>

#include <algorithm>

#include "assay/error.hpp"
#include "base/host_memory.hpp"
#include "base/stopwatch.hpp"
#include "base/text.hpp"
#include "core/settings.hpp"
#include "reports/audit.hpp"
#include "run/session.hpp"

namespace assay {
namespace {

void run_own_mutants(const WorkloadOptions& options, Session& session, const std::string& problem,
                     std::vector<CaseResult>& results) {
  Request request{{.suite = Suite::kMutants}, {problem}};
  request.needs_variants = false;
  request.seed = options.request.seed;
  Job job = options.job(Task::kValidate);
  job.input.clear();  // each names its own workload
  for (const PlannedWorkload& planned : session.plan(request)) {
    std::vector<CaseResult> done;
    session.supervisor.run(planned, job, done);
    results.insert(results.end(), done.begin(), done.end());
  }
}

void run_generic_mutants(const WorkloadOptions& options, Session& session,
                         const PlannedWorkload& planned, std::vector<CaseResult>& results,
                         const std::function<void()>& idles = nullptr) {
  const auto hears = [&](Message& message) {
    if (auto* result = std::get_if<CaseResult>(&message)) results.push_back(std::move(*result));
  };
  if (const auto loss =
          session.supervisor.ask(job_for(planned, options.job(Task::kAudit)), {hears, idles}))
    results.push_back(
        {planned.id_of("generic"), planned.problem, "generic", planned.params, loss->verdict});
}

// A bound that holds for one element type may be useless for another, so all are tried.
Plan plan_for(Session& session, const ProblemInfo& problem, Request request, Suite suite) {
  request.selectors = {problem.name};
  request.suite = suite;
  request.cpu_sizes = suite == Suite::kSmoke;
  std::erase_if(request.settings, [&](const std::string& text) {
    return std::ranges::count(problem.params, parse_setting(text).key, &ParamInfo::name) == 0;
  });
  for (const ArrayInfo& array : problem.arrays) {
    const std::string& key = array.element;
    const auto sets_it = [&](const std::string& text) { return parse_setting(text).key == key; };
    if (!array.element_is_param || !request.input.empty() ||
        std::ranges::any_of(request.settings, sets_it))
      continue;
    request.settings.push_back(
        key + "=" + join(std::ranges::find(problem.params, key, &ParamInfo::name)->choices, ","));
  }
  return make_plan(session.supervisor, request);
}

struct OutOfTime : std::exception {};

// Bounds go slack at real sizes. Returns the workloads that the budget or the memory did not allow.
std::vector<std::string> run_standard_sizes(const AuditOptions& options, Session& session,
                                            const ProblemInfo& problem,
                                            std::vector<CaseResult>& results) {
  // No machine spoils and judges outputs faster than this, so larger ones are not even begun.
  constexpr double kMostBytesPerThreadS = 2e6;
  Plan plan = plan_for(session, problem, options.request, Suite::kStandard);
  std::ranges::sort(plan, {}, [](const PlannedWorkload& one) { return one.size.working_bytes; });
  std::vector<std::string> untried;
  const Stopwatch clock;
  for (const PlannedWorkload& planned : plan) {
    if (std::ranges::count(results, planned.id_of("lost_precision"), &CaseResult::id) > 0) continue;
    const Footprint& size = planned.size;
    const double least_s =
        size.output_bytes / kMostBytesPerThreadS / session.results.context.cpu_threads;
    try {
      if (clock.seconds() + least_s > options.budget_s) throw OutOfTime();
      require_host_memory(3 * (size.working_bytes + size.expected_bytes), "the workload");
      run_generic_mutants(options, session, planned, results, [&] {
        if (clock.seconds() > options.budget_s) throw OutOfTime();
      });
    } catch (const OutOfTime&) {
      untried.push_back(planned.key);
    } catch (const OutOfMemory&) {
      untried.push_back(planned.key + " (too large for this machine)");
    }
  }
  return untried;
}

}  // namespace

int run_audit(AuditOptions options, const Invocation& invocation) {
  options.request.suite = Suite::kDefaults;
  options.request.needs_variants = false;
  options.settle_selectors(invocation);
  Session session(options, invocation);
  session.plan(options.request);  // which refuses a bad setting
  session.begin(Task::kDescribe);
  std::vector<CaseResult> all;
  for (const ProblemInfo& selected :
       select(invocation.host.catalog(), options.request.selectors, false)) {
    const ProblemInfo problem = session.supervisor.declared(selected.name);
    std::vector<CaseResult> results;
    run_own_mutants(options, session, problem.name, results);
    for (const PlannedWorkload& planned :
         plan_for(session, problem, options.request, Suite::kSmoke))
      run_generic_mutants(options, session, planned, results);
    const std::vector<std::string> untried = run_standard_sizes(options, session, problem, results);
    invocation.print(audit_table(results, style_for(STDOUT_FILENO), untried));
    all.insert(all.end(), results.begin(), results.end());
  }
  invocation.print(audit_summary(all));
  if (std::ranges::any_of(all, survived)) return kVerdictFailed;
  return checked_nothing(all, invocation) ? kMachineLacks : kAllWell;
}

}  // namespace assay
