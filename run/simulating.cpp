#include "run/simulating.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/format.hpp"
#include "core/settings.hpp"
#include "core/text.hpp"
#include "reports/progress.hpp"
#include "run/folder_lock.hpp"
#include "run/out_folder.hpp"
#include "run/session.hpp"
#include "run/staging.hpp"
#include "run/suite.hpp"
#include "worker/simulation.hpp"

namespace assay {
namespace {

// The user's settings, then the problem's defaults for a simulation where nothing else decides.
PlannedWorkload plan_one(SimulateOptions& options, const Problem& problem,
                         const Invocation& invocation) {
  Request& request = options.request;
  request.selectors = {problem.name};
  request.suite = nullptr;
  request.needs_variants = false;
  const bool from_case_folder =
      !request.input.empty() && exists(std::filesystem::path(request.input) / "case.json");
  const auto user_settings = request.settings;
  const Params defaults = sweep(problem.params, problem.simulation.defaults).at(0);
  for (const auto& [key, value] : defaults) {
    const auto sets_key = [&name = key](const std::string& text) {
      return parse_setting(text).key == name;
    };
    if (from_case_folder || std::ranges::any_of(user_settings, sets_key)) continue;
    if (!request.input.empty() && is_input_size(problem, key)) continue;
    request.settings.push_back(key + "=" + format_value(value));
  }
  std::vector<PlannedWorkload> plan = make_plan(request, true);
  if (plan.size() > 1) throw InputError("simulate runs one workload, so --set cannot sweep");
  settle_plan(plan, request, true, invocation);
  return plan.at(0);
}

// On the GPU if there is one, in the strictest class, and tuned if such a variant takes the
// workload.
std::string default_variant(const PlannedWorkload& planned, bool has_gpu) {
  const auto usable = [&](const RegisteredVariant* variant) {
    return (has_gpu || variant->side == Side::kCpu) &&
           variant->why_declined(planned.params).empty();
  };
  const auto merit = [&](const RegisteredVariant* variant) {
    const bool strictest =
        &find_accuracy(*planned.problem, variant->accuracy) == planned.problem->accuracies.data();
    return std::tuple(usable(variant), variant->side == Side::kGpu, strictest, variant->tuned);
  };
  const auto best = std::ranges::max_element(planned.variants, {}, merit);
  return best != planned.variants.end() && usable(*best) ? (*best)->name
                                                         : std::string(kReferenceVariant);
}

}  // namespace

int run_simulation(SimulateOptions options, const Invocation& invocation) {
  const std::vector<std::string> names = split(options.selector, '/');
  if (names.size() > 2)
    throw InputError("'" + options.selector + "' is not PROBLEM or PROBLEM/VARIANT");
  const Problem& problem = find_problem(names[0]);
  const bool by_reference = names.size() == 2 && names[1] == kReferenceVariant;
  const RegisteredVariant* named =
      names.size() == 2 && !by_reference ? &find_variant(problem, names[1]) : nullptr;
  const PlannedWorkload planned = plan_one(options, problem, invocation);
  if (const auto reason = named != nullptr ? named->why_declined(planned.params) : "";
      !reason.empty()) {
    throw InputError(fmt::format("{} declines this workload: {}", options.selector, reason));
  }
  const FolderLock lock(options.out);
  StagedCase staged(options.out, options.overwrite);
  for (const ArraySpec& spec : problem.arrays) {
    if (spec.is_input()) staged.claim("input/" + spec.name + ".npy");
    if (spec.is_output()) staged.claim("output/" + spec.name + ".npy");
  }

  Session session(options, invocation, Task::kDescribe);
  if (named != nullptr && named->side == Side::kGpu && !session.has_gpu()) {
    throw MachineError(fmt::format("{} needs a GPU, but {}", options.selector,
                                   session.results.context.no_gpu_reason));
  }
  require_writable(staged.place() / "case.json");
  Job job = job_for(planned, options.job(Task::kSimulate));
  job.variants = {names.size() == 2 ? names[1] : default_variant(planned, session.has_gpu())};
  job.out = staged.place();

  const std::string id = case_id(problem, job.variants[0], planned.params);
  Progress progress(std::vector<double>(slice_count(problem, planned.params), 1));
  Verdict verdict;
  int slices = 0;
  const auto on_message = [&](const Message& message) {
    if (message.kind == Say::kStep) progress.step(id);
    // A name that is taken shows after the first slice, and need not wait for the last.
    if (message.kind == Say::kStep && ++slices == 2) staged.claim_written();
    if (message.kind != Say::kOutput) return;
    progress.clear();
    invocation.print(message.text);
  };
  session.supervisor.run(
      job, {on_message, [&] { progress.tick(); },
            [&](const std::string&, const CaseResult& result) { verdict = result.verdict; },
            [&](const std::string&, const Verdict& loss) { verdict = loss; }});
  progress.clear();
  if (verdict.status == Status::kPass) {
    staged.commit();
    invocation.tell(fmt::format("wrote {}. To judge its output: assay check {}", options.out,
                                shell_quoted(options.out)));
    return kAllWell;
  }
  invocation.tell(
      fmt::format("assay: {}: {}: {}", id, status_name(verdict.status), verdict.reason));
  if (is_failure(verdict.status)) return kVerdictFailed;
  return verdict.reason.starts_with(kOutOfMemory) ? kMachineLacks : kBadInput;
}

}  // namespace assay
