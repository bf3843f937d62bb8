#include "run/validation.hpp"

#include <unistd.h>

#include <algorithm>
#include <optional>

#include "core/format.hpp"
#include "core/formats/case_folder.hpp"
#include "core/host_memory.hpp"
#include "core/results/results_file.hpp"
#include "core/text.hpp"
#include "plugins/tools.hpp"
#include "reports/progress.hpp"
#include "reports/terminal.hpp"
#include "run/claim.hpp"
#include "run/folder_lock.hpp"
#include "run/out_folder.hpp"
#include "run/sanitizer.hpp"
#include "run/session.hpp"
#include "run/suite.hpp"
#include "worker/worker.hpp"

namespace assay {
namespace {

namespace fs = std::filesystem;

// A variant that is wrong at every size would otherwise leave hundreds of folders.
constexpr int kMaxSavedFailures = 10;

fs::path export_folder(const ValidateOptions& options, const PlannedWorkload& planned) {
  const std::string key = join(split(workload_key(*planned.problem, planned.params), '/'), ",");
  return fs::path(options.export_to) / (planned.problem->name + (key.empty() ? "" : ",") + key);
}

int export_inputs(const ValidateOptions& options, std::vector<PlannedWorkload>& plan,
                  const Invocation& invocation) {
  settle_plan(plan, options.request, options.device != "cpu", invocation);
  const FolderLock lock(options.export_to);
  const Claim claim(options.export_to, options.overwrite);
  for (const PlannedWorkload& planned : plan) {
    claim.file(export_folder(options, planned) / "case.json");
    for (const ArraySpec& spec : planned.problem->arrays) {
      if (spec.is_input())
        claim.file(export_folder(options, planned) / "input" / (spec.name + ".npy"));
    }
  }
  for (const PlannedWorkload& planned : plan) {
    const Job job = job_for(planned, options.job(Task::kValidate));
    const fs::path folder = export_folder(options, planned);
    write_case_folder(folder, workload_of(job), "");
    invocation.print(folder.string() + "\n");
  }
  invocation.tell(
      fmt::format("wrote {}. Put NAME.npy into each output/, then run `assay check` on them",
                  counted(std::ssize(plan), "case folder")));
  return kAllWell;
}

void print_tables(const Results& results, const Invocation& invocation) {
  const TerminalStyle style = style_for(STDOUT_FILENO);
  for (auto first = results.cases.begin(); first != results.cases.end();) {
    const auto last = std::find_if(first, results.cases.end(), [&](const CaseResult& result) {
      return result.problem != first->problem;
    });
    invocation.print(terminal_validation(results.context, {first, last}, style));
    first = last;
  }
  invocation.print(terminal_summary(results, style, Failures::kByVariant));
}

void run_sanitizers(const ValidateOptions& options, const Invocation& invocation,
                    const std::vector<PlannedWorkload>& plan, Session& session) {
  session.supervisor.finish();
  Progress progress(std::vector<double>(kSanitizerTools.size() * plan.size(), 1));
  for (const std::string tool : kSanitizerTools) {
    const auto show = [&](const PlannedWorkload& planned) {
      progress.step(tool + " " + planned.problem->name + " " +
                    workload_key(*planned.problem, planned.params));
    };
    sanitize(tool,
             {worker_command(invocation.loaded.plugins), options.timeout_s,
              options.job(Task::kValidate), show},
             plan, session.results);
  }
  progress.clear();
  invocation.print("The GPU cases ran under memcheck, racecheck, initcheck and synccheck.\n");
}

}  // namespace

int run_validation(ValidateOptions options, const Invocation& invocation) {
  options.settle_selectors(invocation);
  options.request.suite = options.sanitize ? &Suites::sanitized : &Suites::awkward;
  options.request.needs_variants = options.export_to.empty();
  std::vector<PlannedWorkload> plan = make_plan(options.request, true);
  if (!options.export_to.empty()) return export_inputs(options, plan, invocation);

  const fs::path results_path = options.out.empty() ? "" : fs::path(options.out) / "results.json";
  std::optional<FolderLock> lock;
  const fs::path folder = options.out.empty() ? fresh_folder() : fs::path(options.out);
  Claim claim(folder, options.overwrite);
  if (!results_path.empty()) {
    lock.emplace(folder);
    claim.results({results_path});
    require_writable(results_path);
  }
  if (options.sanitize) {
    require_tool(kSanitizer);
    options.require_gpu = true;
  }
  Session session(options, invocation, Task::kDescribe);
  settle_plan(plan, options.request, session.has_gpu(), invocation);
  claim.failures(case_ids(plan));
  claim.clear();
  invocation.print(terminal_header(session.results.context, style_for(STDOUT_FILENO)));
  const auto conclude = [&](bool complete) {
    session.results.context.complete = complete;
    if (!results_path.empty()) write_results(results_path, session.results);
    print_tables(session.results, invocation);
  };

  Job job = options.job(Task::kValidate);
  job.out = folder / kFailuresName;
  try {
    session.run(plan, job, [saved = 0](std::span<const CaseResult> cases, Job& next) mutable {
      for (const CaseResult& result : cases) saved += result.saved_to.empty() ? 0 : 1;
      if (saved >= kMaxSavedFailures) next.out.clear();
    });
    if (options.sanitize) run_sanitizers(options, invocation, plan, session);
  } catch (...) {
    conclude(false);
    throw;
  }
  conclude(true);
  return session.exit_code();
}

}  // namespace assay
