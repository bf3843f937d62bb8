#include "run/session.hpp"

#include <algorithm>
#include <cctype>
#include <utility>

#include "assay/error.hpp"
#include "base/text.hpp"
#include "reports/progress.hpp"
#include "run/preloading.hpp"
#include "run/repeating_script.hpp"
#include "run/resume.hpp"
#include "run/source_state.hpp"
#include "run/wall_time.hpp"
#include "run/winners.hpp"
#include "validate/reference_store.hpp"

namespace assay {
namespace {

void show(const Doing& doing, Progress& progress, WallTime& wall_time) {
  wall_time.begin(doing.activity);
  const std::string who = doing.variant.name.empty() ? "" : doing.variant.shown() + ": ";
  progress.detail(doing.activity == Activity::kSampling ? "timing" : who + doing.text);
  progress.tick();
}

void follow(const Message& message, Context& context, Progress& progress, WallTime& wall_time) {
  if (const auto* read = std::get_if<FileRead>(&message)) note_file_read(read->path, context);
  if (const auto* doing = std::get_if<Doing>(&message)) show(*doing, progress, wall_time);
}

std::string why_too_large(const std::vector<CaseResult>& cases) {
  for (const CaseResult& result : cases) {
    if (result.mishap == Mishap::kOutOfMemory && result.verdict.status == Status::kSkipped)
      return result.verdict.reason;
  }
  return "";
}

}  // namespace

void WorkloadOptions::settle_selectors(const Invocation& invocation) {
  const Catalog& catalog = invocation.host.catalog();
  if (request.selectors.empty()) {
    for (const ProblemInfo& problem : catalog.problems) {
      if (problem.is_users) request.selectors.push_back(problem.name);
    }
  }
  select(catalog, request.selectors, request.needs_variants);
}

Job WorkloadOptions::job(Task task) const {
  const auto is_digit = [](unsigned char c) { return std::isdigit(c) != 0; };
  if (device != "cpu" && !std::ranges::all_of(device, is_digit)) {
    throw InputError("--device must be a GPU's number or cpu, not '" + device + "'");
  }
  if (device == "cpu" && require_gpu) throw InputError("--require-gpu contradicts --device cpu");
  Job made = request.job(task);
  made.device = local_rank ? std::string(kLocalRank) + std::to_string(*local_rank) : device;
  made.store = !no_store && store_capacity_bytes() > 0;
  return made;
}

Job WorkloadOptions::probing_job(Task task, Probing::Depth depth) const {
  Job made = job(task);
  if (!no_probes) made.probing.depth = depth;
  return made;
}

Session::Session(const WorkloadOptions& options, const Invocation& called)
    : invocation(called),
      supervisor(invocation.host, options.timeout_s),
      results{answer_to<Context>(options.job(Task::kDescribe), supervisor)},
      options_(options) {}

Plan Session::plan(Request request) {
  request.no_gpu_reason = results.context.no_gpu_reason;
  request.cpu_sizes = !has_gpu();
  return make_plan(supervisor, request, invocation.tell);
}

void Session::begin(Task describe) {
  Context& context = results.context;
  if (options_.require_gpu && !has_gpu())
    throw MachineError("a GPU is required, but " + context.no_gpu_reason);
  if (describe != Task::kDescribe) context = answer_to<Context>(options_.job(describe), supervisor);
  const PluginRequest& plugins = invocation.host.request();
  context.command = invocation.command_line;
  context.no_probes = options_.no_probes;
  context.sources = source_states(plugins.all_files());
  context.details.merge(std::map(supervisor.catalog().details));
  if (!plugins.flags.raw.empty()) context.details["plugin_flags"] = join(plugins.flags.raw, " ");
}

void Session::take(const Turn& turn, const Job& job, std::vector<CaseResult>& done,
                   const Listener& listener) {
  if (std::exchange(tenant_, turn.solution) != turn.solution) supervisor.dismiss();
  // A solution can bring about either error, which must not end the run for the others.
  const auto blame_solution = [&](const std::exception& error) {
    if (done.empty())
      done.emplace_back(turn.part.cases.at(0)).verdict = {Status::kUnjudged, error.what()};
  };
  try {
    supervisor.run(turn.part, job, done, listener);
  } catch (const InputError& error) {
    if (turn.solution.empty()) throw;
    blame_solution(error);
  } catch (const MachineError& error) {
    if (turn.solution.empty()) throw;
    blame_solution(error);
  }
}

void Session::run(Plan plan, Job job, const Onlooker& after_each, const Onlooker& after_turn) {
  preload_solutions(plan, invocation.host, job, options_.timeout_s, results.context);
  const std::vector<Turn> turns = turns_of(plan);
  std::vector<double> costs(turns.size());
  std::ranges::transform(turns, costs.begin(), cost_of, &Turn::part);
  Progress progress(costs);
  WallTime wall_time;
  const Listener listener{
      [&](const Message& message) { follow(message, results.context, progress, wall_time); },
      [&] { progress.tick(); }};
  Gathering gathering(plan, results.cases);
  const auto tell = [&job](const Onlooker& onlooker, std::span<const CaseResult> cases) {
    if (onlooker && !cases.empty()) onlooker(cases, job);
  };
  const auto keep = [&](const Turn& turn, std::vector<CaseResult>& done) {
    progress.clear();
    wall_time.begin(std::nullopt);
    if (job.task == Task::kTime) results.context.details["wall_time"] = wall_time.text();
    if (const std::string why = why_too_large(done); turn.part.user_sized && !why.empty())
      too_large_ = why;
    for (CaseResult& result : done) write_repeating_script(results.context, result);
    const std::span<CaseResult> latest = gathering.add(turn.workload, done);
    if (latest.size() == turn.part.cases.size()) fail_hopeless_tunings(latest, results.cases);
    tell(after_turn, latest);
    if (gathering.is_whole(turn.workload)) tell(after_each, gathering.of(turn.workload));
  };
  for (const Turn& turn : turns) {
    progress.step(turn.name());
    std::vector<CaseResult> done;
    try {
      take(turn, job, done, listener);
    } catch (...) {
      keep(turn, done);
      for (const std::span<CaseResult> cases : gathering.cut_short()) tell(after_each, cases);
      throw;
    }
    keep(turn, done);
  }
  if (!std::exchange(tenant_, "").empty()) supervisor.dismiss();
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

std::vector<int> capabilities_for(const std::string& device, bool any_rank) {
  if (device == "cpu") return {};
  const GpuSurvey survey = survey_apart();
  std::vector<int> capabilities;
  for (const Gpu& gpu : survey.gpus) {
    if (device.empty() ? any_rank || gpu.index == choose_gpu(survey, "").value().index
                       : device == std::to_string(gpu.index))
      capabilities.push_back(gpu.capability);
  }
  return capabilities;
}

}  // namespace assay
