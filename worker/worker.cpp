#include "worker/worker.hpp"

#include <algorithm>

#include <unistd.h>

#include "bench/activity.hpp"
#include "bench/engine.hpp"
#include "core/bound_kind.hpp"
#include "formats/case_folder.hpp"
#include "validate/blame.hpp"
#include "validate/generic_mutants.hpp"
#include "validate/judge.hpp"
#include "validate/trial.hpp"
#include "worker/simulation.hpp"

namespace assay {

Worker::Worker(const Channel& channel)
    : channel_(channel),
      witness_{[&channel](const Doing& doing) { channel.send(doing); },
               [&channel](const CaseResult& result) { channel.send(result); }, [] { _exit(0); },
               [&channel](const std::string& attempt, const Finding& finding) {
                 channel.send(Noted{attempt, finding});
               }} {}

void Worker::perform(const Job& job) {
  // Finding a problem may run its code already.
  for (const Problem* problem : all_problems()) {
    if (problem->name == job.problem)
      witness_.begins(in_problem(*problem, Activity::kStarting, "sizing the workload"));
  }
  // A Solver works on the GPU that is current.
  const bool solves =
      job.task == Task::kExport || job.task == Task::kCheck || job.task == Task::kAudit;
  if (solves && !machine_ && std::ranges::any_of(all_problems(), [](const Problem* one) {
        return solver_of(*one) != nullptr;
      }))
    machine_.emplace(job.device);
  if (job.task == Task::kSurvey) {
    channel_.send(survey_gpus());
  } else if (job.task == Task::kDeclare) {
    channel_.send(info_of(find_problem(job.problem)));
  } else if (job.task == Task::kPlan) {
    for (PlannedWorkload& planned :
         plan_problem(job, [this](const std::string& text) { channel_.send(Note{text}); }))
      channel_.send(std::move(planned));
  } else if (job.task == Task::kExport) {
    witness_.begins(
        in_problem(find_problem(job.problem), Activity::kMakingInput, "making the input"));
    write_case_folder(job.out, workload_of(job), "");
  } else if (job.task == Task::kCheck) {
    check(job);
  } else if (job.task == Task::kAudit) {
    witness_.begins(
        in_problem(find_problem(job.problem), Activity::kJudging, "judging spoilt outputs"));
    std::ranges::for_each(judge_generic_mutants(workload_of(job)), witness_.concludes);
  } else {
    perform_on_device(job);
  }
}

void Worker::perform_on_device(const Job& job) {
  const Machine& machine = machine_ ? *machine_ : machine_.emplace(job.device);
  if (job.task == Task::kDescribe || job.task == Task::kMeasure) {
    witness_.begins({Activity::kStarting, "measuring the machine"});
    Context context = machine.describe(job.task == Task::kMeasure);
    if (job.task == Task::kMeasure && machine.executors().gpu != nullptr)
      context.no_kernel_time_reason = why_no_activity();
    channel_.send(std::move(context));
  } else if (job.task == Task::kLoad) {
    load_solution(job, machine.executors());
  } else if (job.task == Task::kSimulate) {
    simulate(job, machine.executors(), channel_);
  } else if (job.task == Task::kProfile) {
    launch_for_profiler(job, machine.executors());
  } else {
    examine(job, job.task == Task::kTime ? std::optional(job.sampling) : std::nullopt, machine,
            witness_);
  }
}

void Worker::check(const Job& job) const {
  witness_.begins({Activity::kJudging, "judging the folder"});
  const CaseFolder folder = read_case_folder(job.input);
  const Workload& workload = folder.workload;
  const Problem& problem = *workload.problem;
  for (const std::string& text : workload.notes) channel_.send(Note{text});
  const Accuracy& accuracy = find_accuracy(problem, folder.accuracy);
  const Expected expected = for_accuracy(workload, solve_workload(workload), accuracy);
  witness_.concludes({.problem = problem.name,
                      .verdict = judge_outputs(workload, expected, folder.outputs),
                      .compared = true,
                      .plain_tolerance = expected.plain_tolerance,
                      .accuracy = class_name(problem, accuracy, workload.params),
                      .bound_kind = bound_kind_of(problem, expected)});
}

void Worker::load_solution(const Job& job, Executors executors) const {
  // Not find_problem(), which would run the problem's code.
  const std::vector<const Problem*> problems = all_problems();
  const Problem& problem = **std::ranges::find(problems, job.problem, &Problem::name);
  const RegisteredVariant& variant = variant_with(problem, job.variants.at(0));
  if (!variant.solution) return;
  witness_.begins({Activity::kPreparing, "loading", variant.id(), true});
  try {
    variant.solution->load(executors.of(variant.side).gpu_index());
  } catch (...) {
    const Blame blame = blame_for_exception("loading", false);
    witness_.concludes({.problem = problem.name, .verdict = blame.verdict, .mishap = blame.mishap});
  }
}

// One launch of each variant in its "timed" range, unjudged and untimed: the cases have passed.
void Worker::launch_for_profiler(const Job& job, Executors executors) const {
  const Workload workload = workload_of(job);
  Workspace workspace(workload, workload, late_capacities(workload));
  for (const VariantId& id : job.variants) {
    const RegisteredVariant& variant = variant_with(*workload.problem, id);
    witness_.begins({Activity::kLaunching, "being profiled", id, true});
    Trial trial(variant, executors.of(variant.side), workspace);
    trial.launch_on_decoy();
    trial.launch(
        {.stage = "timed", .cache = job.sampling.warm ? CacheState::kWarm : CacheState::kCold});
    witness_.concludes(describe_case(*workload.problem, variant, job.params));
  }
}

}  // namespace assay
