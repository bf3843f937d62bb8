#include "worker/worker.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <optional>
#include <thread>
#include <utility>

#include "bench/kernel_trace.hpp"
#include "bench/timing.hpp"
#include "core/error.hpp"
#include "core/results/results_file.hpp"
#include "core/script_host.hpp"
#include "device/machine.hpp"
#include "validate/generic_mutants.hpp"
#include "worker/simulation.hpp"

namespace assay {
namespace {

// The kernel kills a direct child with its parent. This covers a worker that a tool has started.
void exit_with_parent() {
  std::thread([] {
    pollfd pipe{kWorkerReads, 0, 0};  // a hang-up is reported unasked
    while (poll(&pipe, 1, -1) <= 0) {
    }
    _exit(1);
  }).detach();
}

// Skips the job's variants on `side`, or all of them, and takes them off the job.
void skip_for_memory(Job& job, std::optional<Side> side, const std::string& reason,
                     Channel& channel) {
  const Problem& problem = find_problem(job.problem);
  std::erase_if(job.variants, [&](const std::string& name) {
    const RegisteredVariant& variant = find_variant(problem, name);
    if (side && variant.side != *side) return false;
    CaseResult result = describe_case(problem, variant, job.params);
    result.verdict = {Status::kSkipped, reason};
    channel.send(Say::kTooLarge, name, reason);
    channel.send(Say::kResults, name, results_to_json({{}, {result}}));
    return true;
  });
}

void validate_each(Examination& examination, const Job& job) {
  for (const std::string& name : job.variants) {
    Candidate candidate = examination.admit(name);
    if (!job.sanitize) {
      // The built-in variants have thousands of cases between them.
      const double budget_s = candidate.variant->from_plugin ? 2 : 0.005;
      examination.recheck(candidate, kRechecks, budget_s);
      examination.check(candidate, Activity::kRunning, "running a later launch", kGatedCheck, true);
    }
    examination.report(candidate);
  }
}

// Interleaving needs every variant's memory at once. Where that is too much, those that fit are
// timed first and the rest follow.
void time_together(Examination& examination, const Job& job, const Machine& machine) {
  std::vector<Candidate> ready;
  const auto time_ready = [&] {
    time_candidates(examination, ready, job.sampling, machine.monitor());
    for (Candidate& candidate : ready) examination.report(candidate);
    ready.clear();
  };
  for (const std::string& name : job.variants) {
    Candidate candidate = admit_for_timing(examination, name, job.sampling);
    if (candidate.out_of_memory && !ready.empty()) {
      candidate.trial.reset();
      time_ready();
      candidate = admit_for_timing(examination, name, job.sampling);
    }
    if (candidate.passing()) {
      ready.push_back(std::move(candidate));
    } else {
      examination.report(candidate);
    }
  }
  time_ready();
}

Witness witness_on(const Channel& channel) {
  return {[&](Activity activity, std::string_view variant, std::string_view doing) {
            constexpr std::array kSaid{Say::kRunning, Say::kSampling, Say::kWorking};
            channel.send(kSaid.at(static_cast<std::size_t>(activity)), variant, doing);
          },
          [&](const CaseResult& result) {
            channel.send(Say::kResults, result.variant, results_to_json({{}, {result}}));
          },
          find_stray_work};
}

void examine(Job job, const Machine& machine, Channel& channel) {
  if (const Executor* gpu = machine.executors().gpu) {
    const std::string reason = too_large_for_gpu(find_problem(job.problem), job.params, *gpu);
    if (!reason.empty()) skip_for_memory(job, Side::kGpu, reason, channel);
    if (job.variants.empty()) return;
  }
  std::optional<Examination> examination;
  try {
    examination.emplace(job, machine.executors(), witness_on(channel));
  } catch (const OutOfMemory& error) {
    skip_for_memory(job, std::nullopt, error.what(), channel);
    return;
  }
  if (job.task == Task::kTime) {
    time_together(*examination, job, machine);
  } else {
    validate_each(*examination, job);
  }
}

void audit(const Job& job, Channel& channel) {
  witness_on(channel).begins(activity_of(find_problem(job.problem)), "", "judging spoilt outputs");
  for (CaseResult& result : judge_generic_mutants(workload_of(job))) {
    const std::string name = result.variant;
    channel.send(Say::kResults, name, results_to_json({{}, {std::move(result)}}));
  }
}

// One launch of each variant in its "timed" range, unjudged and untimed: the cases have passed.
void launch_for_profiler(const Job& job, Executors executors, Channel& channel) {
  const Workload workload = workload_of(job);
  const Problem& problem = *workload.problem;
  Workspace workspace(workload, workload, late_capacities(workload));
  for (const std::string& name : job.variants) {
    const RegisteredVariant& variant = find_variant(problem, name);
    channel.send(Say::kRunning, name, "being profiled");
    Trial trial(variant, executors.of(variant.side), workspace);
    trial.launch_on_decoy();
    trial.launch(
        {.stage = "timed", .cache = job.sampling.warm ? CacheState::kWarm : CacheState::kCold});
    channel.send(Say::kResults, name,
                 results_to_json({{}, {describe_case(problem, variant, job.params)}}));
  }
}

void survey(Channel& channel) {
  const GpuSurvey found = survey_gpus();
  Context context{
      .no_gpu_reason = found.why_none,
      .details = {{"gpus", std::to_string(found.gpus.size())}, {"remedy", found.remedy}}};
  for (const Gpu& gpu : found.gpus) {
    context.details["capability " + std::to_string(gpu.index)] = std::to_string(gpu.capability);
  }
  if (const auto chosen = choose_gpu(found, "")) {
    context.details["default_gpu"] = std::to_string(chosen->index);
  }
  channel.send(Say::kResults, "", results_to_json({context}));
}

void perform(const Job& job, const Machine& machine, Channel& channel) {
  if (!job.problem.empty())
    witness_on(channel).begins(activity_of(find_problem(job.problem)), "", "sizing the workload");
  if (job.task == Task::kDescribe || job.task == Task::kMeasure) {
    channel.send(Say::kWorking, "", "measuring the machine");
    Context context = machine.describe(job.task == Task::kMeasure);
    if (job.task == Task::kMeasure && machine.executors().gpu != nullptr)
      context.no_kernel_time_reason = why_no_activity();
    channel.send(Say::kResults, "", results_to_json({context}));
  } else if (job.task == Task::kSimulate) {
    simulate(job, machine.executors(), channel);
  } else if (job.task == Task::kAudit) {
    audit(job, channel);
  } else if (job.task == Task::kProfile) {
    launch_for_profiler(job, machine.executors(), channel);
  } else {
    examine(job, machine, channel);
  }
}

}  // namespace

std::vector<std::string> worker_command(const std::vector<Plugin>& plugins) {
  std::vector<std::string> flags;
  for (char* const* entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (text.starts_with("BENCHMARK_")) flags.emplace_back(text.substr(0, text.find('=')));
  }
  for (const std::string& name : flags) unsetenv(name.c_str());

  std::vector<std::string> command = command_for(plugins);
  command.emplace_back(kWorkerCommand);
  // With a prefix, since a tool may drop an empty argument.
  for (const Plugin& plugin : plugins)
    command.insert(command.end(), {plugin.library, "=" + plugin.tuning});
  return command;
}

void serve_jobs(std::span<const std::string> arguments) {
  for (std::size_t i = 0; i + 1 < arguments.size(); i += 2) {
    load_plugin({arguments[i], arguments[i + 1].substr(1), arguments[i]});
  }
  for (const int descriptor : {kWorkerReads, kWorkerWrites}) {
    if (fcntl(descriptor, F_SETFD, FD_CLOEXEC) != 0) throw InputError("a worker needs a parent");
  }
  // A crash is an ordinary result here, and its core would be as large as the workload.
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  exit_with_parent();

  // Never destroyed, since closing its descriptor would look like the parent's death.
  static auto* const channel = new Channel(kWorkerReads, kWorkerWrites);
  std::optional<Machine> machine;
  for (auto message = channel->receive(); message && message->kind == Say::kJob;
       message = channel->receive()) {
    try {
      const Job job = decode_job(message->text);
      if (job.task == Task::kSurvey) {
        survey(*channel);
      } else {
        if (!machine) machine.emplace(job.device);
        if (job.task == Task::kTime && script_host().follow_reads) {
          std::exchange(script_host().follow_reads, nullptr)(
              [](const std::string& path) { channel->send(Say::kFileRead, "", path); });
        }
        perform(job, *machine, *channel);
      }
      channel->send(Say::kDone);
    } catch (const InputError& error) {
      channel->send(Say::kInputError, "", error.what());
    } catch (const MachineError& error) {
      channel->send(Say::kMachineError, "", error.what());
    } catch (const std::exception& error) {
      channel->send(Say::kFailed, "", error.what());
    }
  }
}

}  // namespace assay
