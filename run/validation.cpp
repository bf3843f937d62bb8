#include "run/validation.hpp"

#include <unistd.h>

#include <algorithm>
#include <optional>

#include "base/files.hpp"
#include "base/format.hpp"
#include "base/text.hpp"
#include "plugins/tools.hpp"
#include "reports/progress.hpp"
#include "reports/terminal.hpp"
#include "results/results_file.hpp"
#include "run/claim.hpp"
#include "run/folder_lock.hpp"
#include "run/out_folder.hpp"
#include "run/sanitizer.hpp"
#include "run/session.hpp"
#include "validate/probes/probe_file.hpp"

namespace assay {
namespace {

namespace fs = std::filesystem;

// A variant that is wrong at every size would otherwise leave hundreds of folders.
constexpr int kMaxSavedFailures = 10;

fs::path export_folder(const ValidateOptions& options, const PlannedWorkload& planned) {
  const std::string key = with_replaced(planned.key, "/", ",");
  return fs::path(options.export_to) / (planned.problem + (key.empty() ? "" : ",") + key);
}

int export_inputs(ValidateOptions options, const Invocation& invocation) {
  Supervisor supervisor(invocation.host, options.timeout_s);
  options.request.cpu_sizes = options.device == "cpu";
  const Plan plan = make_plan(supervisor, options.request, invocation.tell);
  const FolderLock lock(options.export_to);
  const Claim claim(options.export_to, options.overwrite);
  for (const PlannedWorkload& planned : plan) {
    claim.file(export_folder(options, planned) / "case.json");
    for (const ArrayInfo& array : supervisor.declared(planned.problem).arrays) {
      if (array.role != Role::kOut)
        claim.file(export_folder(options, planned) / "input" / (array.name + ".npy"));
    }
  }
  for (const PlannedWorkload& planned : plan) {
    Job job = job_for(planned, options.job(Task::kExport));
    job.out = export_folder(options, planned);
    if (const auto loss = supervisor.ask(job))
      throw std::runtime_error(planned.name() + ": " + loss->verdict.reason);
    invocation.print(job.out + "\n");
  }
  invocation.tell(
      fmt::format("wrote {}. Put NAME.npy into each output/, then run `assay check` on them",
                  counted(std::ssize(plan), "case folder")));
  return kAllWell;
}

std::string probe_in(const ValidateOptions& options) {
  constexpr std::int64_t kMostProbeBytes = 1 << 20;
  if (options.probe.empty()) return "";
  if (options.no_probes) throw InputError("--probe contradicts --no-probes");
  const std::string text = read_file(options.probe, kMostProbeBytes);
  with_context(options.probe, [&] { probe_from_json(text); });
  return text;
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

void run_sanitizers(const ValidateOptions& options, const Invocation& invocation, const Plan& plan,
                    Session& session) {
  session.supervisor.finish();
  Progress progress(std::vector<double>(kSanitizerTools.size() * plan.size(), 1));
  for (const std::string tool : kSanitizerTools) {
    const auto show = [&](const PlannedWorkload& planned) {
      progress.step(tool + " " + planned.name());
    };
    sanitize(tool, {invocation.host, options.timeout_s, options.job(Task::kValidate), show}, plan,
             session.results);
  }
  progress.clear();
  invocation.print("The GPU cases ran under memcheck, racecheck, initcheck and synccheck.\n");
}

}  // namespace

int run_validation(ValidateOptions options, const Invocation& invocation) {
  options.request.suite = options.sanitize ? Suite::kSanitized : Suite::kAwkward;
  options.request.needs_variants = options.export_to.empty();
  const std::string probe = probe_in(options);
  if (!probe.empty()) options.request.suite = Suite::kDefaults;
  options.settle_selectors(invocation);
  if (!options.export_to.empty()) return export_inputs(options, invocation);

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
  Session session(options, invocation);
  const Plan plan = session.plan(options.request);
  session.begin(Task::kDescribe);
  claim.failures(cases_of(plan));
  claim.clear();
  invocation.print(terminal_header(session.results.context, style_for(STDOUT_FILENO)));
  const auto conclude = [&](bool complete) {
    session.results.context.complete = complete;
    if (!results_path.empty()) write_results(results_path, session.results);
    print_tables(session.results, invocation);
  };

  Job job = options.probing_job(Task::kValidate, Probing::Depth::kAll);
  job.probing.only = probe;
  if (probe.empty() || !options.out.empty()) job.out = folder / kFailuresName;
  try {
    const auto limit_saving = [saved = 0](std::span<const CaseResult> cases, Job& next) mutable {
      for (const CaseResult& result : cases) saved += result.saved_to.empty() ? 0 : 1;
      if (saved >= kMaxSavedFailures) next.out.clear();
    };
    session.run(plan, job, nullptr, limit_saving);
    if (options.sanitize) run_sanitizers(options, invocation, plan, session);
  } catch (...) {
    conclude(false);
    throw;
  }
  conclude(true);
  return session.exit_code();
}

}  // namespace assay
