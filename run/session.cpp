#include "run/session.hpp"

#include <algorithm>
#include <cctype>
#include <set>

#include "core/error.hpp"
#include "core/text.hpp"
#include "device/gpus.hpp"
#include "plugins/installation.hpp"
#include "reports/progress.hpp"
#include "run/source_state.hpp"
#include "run/suite.hpp"
#include "run/wall_time.hpp"
#include "validate/reference_store.hpp"
#include "worker/process.hpp"
#include "worker/worker.hpp"

namespace assay {

void WorkloadOptions::settle_selectors(const Invocation& invocation) {
  if (request.selectors.empty()) request.selectors = invocation.loaded.own_problems;
}

Job WorkloadOptions::job(Task task) const {
  const auto is_digit = [](unsigned char c) { return std::isdigit(c) != 0; };
  if (device != "cpu" && !std::ranges::all_of(device, is_digit)) {
    throw InputError("--device must be a GPU's number or cpu, not '" + device + "'");
  }
  if (device == "cpu" && require_gpu) throw InputError("--require-gpu contradicts --device cpu");
  Job made;
  made.task = task;
  made.device = local_rank ? std::string(kLocalRank) + std::to_string(*local_rank) : device;
  made.input = request.input;
  made.columns = request.columns;
  made.seed = static_cast<std::uint64_t>(seed);
  return made;
}

Session::Session(const WorkloadOptions& options, const Invocation& called, Task describe)
    : invocation(called),
      supervisor(worker_command(invocation.loaded.plugins), options.timeout_s),
      with_store_(!options.no_store && store_capacity_bytes() > 0) {
  catch_interrupts();
  results.context = supervisor.describe(options.job(describe));
  results.context.command = invocation.command_line;
  results.context.sources = source_states(invocation.loaded.plugins);
  std::vector<std::string> code = loaded_libraries();
  code.insert(code.end(), invocation.loaded.modules.begin(), invocation.loaded.modules.end());
  results.context.details["build"] = digest_of_libraries(code) + invocation.scripts.tolerance;
  results.context.details.insert(invocation.loaded.versions.begin(),
                                 invocation.loaded.versions.end());
  if (invocation.scripts.gpu_reference)
    results.context.warnings.emplace_back("the Python references were solved on the GPU");
  if (!invocation.compiler_flags.empty())
    results.context.details["plugin_flags"] = join(invocation.compiler_flags, " ");
  if (options.require_gpu && !has_gpu()) {
    throw MachineError("a GPU is required, but " + results.context.no_gpu_reason);
  }
}

void Session::run(const std::vector<PlannedWorkload>& plan, Job job,
                  const std::function<void(std::span<const CaseResult>, Job&)>& after_each) {
  std::vector<double> costs(plan.size());
  std::ranges::transform(plan, costs.begin(), cost_of);
  Progress progress(costs);
  WallTime wall_time;
  const auto show = [&](const std::string& activity) {
    wall_time.begin(activity);
    progress.detail(activity);
    progress.tick();
  };
  for (const PlannedWorkload& planned : plan) {
    progress.step(planned.problem->name + " " + workload_key(*planned.problem, planned.params));
    WorkloadRun workload;
    const auto keep = [&] {
      progress.clear();
      wall_time.begin("");
      if (job.task == Task::kTime) results.context.details["wall_time"] = wall_time.text();
      if (planned.user_sized && !workload.too_large.empty()) too_large_ = workload.too_large;
      results.cases.insert(results.cases.end(), workload.cases.begin(), workload.cases.end());
      const auto latest = std::span(results.cases).last(workload.cases.size());
      if (latest.size() == planned.variants.size()) fail_hopeless_tunings(latest, results.cases);
      if (!latest.empty()) after_each(latest, job);
    };
    try {
      run_workload(supervisor, results.context, planned, storing(job, planned), show, workload);
    } catch (...) {
      keep();
      throw;
    }
    keep();
  }
}

Job Session::storing(Job job, const PlannedWorkload& planned) const {
  const auto code_of = [&](const Problem* problem) -> std::string {
    if (!with_store_ || problem == nullptr) return "";
    const std::vector<std::string>& libraries = invocation.loaded.problem_libraries.at(problem);
    if (libraries.empty()) return "";
    return digest_of_libraries(libraries) + invocation.scripts.tolerance +
           (invocation.scripts.gpu_reference ? " on the GPU" : "");
  };
  job.problem_code = code_of(planned.problem);
  job.old_problem_code = code_of(old_version_of(*planned.problem));
  return job;
}

int Session::exit_code(bool must_check) const {
  if (!too_large_.empty()) invocation.tell("assay: the size asked for does not fit: " + too_large_);
  const auto failed = [](const CaseResult& result) { return is_failure(result.verdict.status); };
  if (std::ranges::any_of(results.cases, failed)) return kVerdictFailed;
  if (!too_large_.empty()) return kMachineLacks;
  return must_check && checked_nothing(results.cases, invocation) ? kMachineLacks : kAllWell;
}

bool checked_nothing(std::span<const CaseResult> cases, const Invocation& invocation) {
  constexpr std::size_t kMostReasons = 3;
  std::vector<std::string> reasons;
  for (const CaseResult& result : cases) {
    if (result.verdict.status != Status::kSkipped) return false;
    if (reasons.size() < kMostReasons && std::ranges::count(reasons, result.verdict.reason) == 0)
      reasons.push_back(result.verdict.reason);
  }
  invocation.tell("assay: nothing was checked: " +
                  (reasons.empty() ? "there was no case to run" : join(reasons, "; ")));
  return true;
}

void settle_plan(std::vector<PlannedWorkload>& plan, const Request& request, bool has_gpu,
                 const Invocation& invocation) {
  if (!has_gpu && request.input.empty()) plan = make_plan(request, false);
  std::set<std::string> printed;
  for (const PlannedWorkload& planned : plan) {
    for (const std::string& note : planned.notes) {
      if (printed.insert(note).second) invocation.tell("note: " + note);
    }
  }
}

Context describe_device(Task task, const std::string& device) {
  const WorkloadOptions options{.device = device};
  return Supervisor(worker_command({}), options.timeout_s).describe(options.job(task));
}

std::vector<int> capabilities_for(const std::string& device, bool any_rank) {
  if (device == "cpu") return {};
  const Context survey = describe_device(Task::kSurvey, "");
  std::vector<int> capabilities;
  for (int i = 0; i < std::stoi(survey.details.at("gpus")); ++i) {
    const std::string index = std::to_string(i);
    if (index == (device.empty() ? survey.details.at("default_gpu") : device) ||
        (any_rank && device.empty())) {
      capabilities.push_back(std::stoi(survey.details.at("capability " + index)));
    }
  }
  return capabilities;
}

}  // namespace assay
