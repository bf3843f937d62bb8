#include "validate/examination.hpp"

#include <algorithm>
#include <filesystem>

#include "assay/error.hpp"
#include "base/format.hpp"
#include "base/host_memory.hpp"
#include "base/stopwatch.hpp"
#include "base/text.hpp"
#include "core/bound_kind.hpp"
#include "device/anywhere.hpp"
#include "validate/judge.hpp"
#include "validate/saved_failure.hpp"

namespace assay {
namespace {

void require_room(const Assignment& assignment, const Problem& problem, const Params& params) {
  const Footprint size = footprint(problem, params);
  const bool on_cpu = std::ranges::any_of(assignment.variants, [&](const VariantId& id) {
    return variant_with(problem, id).side == Side::kCpu;
  });
  if (solver_of(problem) != nullptr) {  // which fits its own work to the memory that is free
    const bool on_host = on_cpu || !is_solved_on_gpu(problem, params);
    require_host_memory(on_host ? 3 * size.working_bytes : 0, "the workload");
    return;
  }
  const double solving = problem.solve_bytes ? problem.solve_bytes(params) : 0;
  // The decoy, the staging buffer and the unpacked outputs; then a CPU variant's own buffers.
  const double judging = size.input_bytes + size.working_bytes + size.output_bytes +
                         (on_cpu ? size.input_bytes + 2 * size.output_bytes : 0);
  const int answers =
      std::ranges::count(assignment.variants, Version::kOld, &VariantId::version) > 0
          ? 3
          : 2;  // the decoy's among them
  require_host_memory(size.input_bytes + answers * size.expected_bytes +
                          std::max(solving + size.input_bytes, judging),
                      "the workload");
}

}  // namespace

Examination::Examination(const Assignment& assignment, Executors executors, Witness witness,
                         Conduct conduct)
    : assignment_(assignment),
      executors_(executors),
      witness_(std::move(witness)),
      conduct_(conduct) {
  const Problem& problem = find_problem(assignment.problem);
  require_room(assignment, problem, assignment.params);
  witness_.begins(in_problem(problem, Activity::kMakingInput, "making the input"));
  Workload real = assignment.input.empty()
                      ? workload_for_solver(problem, assignment.params, assignment.seed)
                      : workload_of(assignment);
  witness_.begins(in_problem(problem, Activity::kSolving, "solving the reference"));
  key_ = std::make_unique<AnswerKey>(real, assignment.store);
  cautions_.push_back(key_->vet_problem(assignment.input.empty() && problem.generate));
  old_ = old_reference_for(*key_, assignment.store);
  witness_.begins(in_problem(problem, Activity::kSolving, "solving the decoy"));
  decoy_ = decoy_for(*key_, assignment);
  cautions_.push_back(decoy_.caution);
  std::erase(cautions_, "");
  workspace_ = std::make_unique<Workspace>(std::move(real), decoy_.workload,
                                           key_->expected_for().capacity, assignment.sanitize);
  workspace_->sharing = conduct.share_buffers;
  workspace_->lends_outputs = solver_of(problem) != nullptr;
}

void Examination::announce(const Candidate& candidate, Activity activity,
                           std::string_view doing) const {
  witness_.begins(
      {activity, std::string(doing), candidate.variant->id(), activity != Activity::kJudging});
}

void Examination::attempt(Candidate& candidate, Activity activity, std::string_view doing,
                          const std::function<void()>& action) {
  if (!candidate.passing()) return;
  announce(candidate, activity, doing);
  try {
    action();
  } catch (...) {
    const bool usable = executors_.of(candidate.variant->side).recover();
    const Blame blame = blame_for_exception(doing, activity == Activity::kJudging);
    candidate.result.verdict = combined(candidate.result.verdict, blame.verdict);
    candidate.result.mishap = blame.mishap;
    if (usable && blame.mishap == Mishap::kRefusedLaunch && !candidate.result.compared &&
        !candidate.variant->tuning.empty()) {
      candidate.result.verdict = {
          Status::kSkipped, "it does not launch with these settings: " + blame.verdict.reason};
    }
    if (usable) return;
    candidate.result.verdict.status = Status::kCrashed;
    witness_.concludes(candidate.result);
    witness_.loses_gpu();
  }
}

void Examination::assign_keys(Candidate& candidate) {
  CaseResult& result = candidate.result;
  const bool is_old = candidate.variant->version == Version::kOld;
  const bool by_old = is_old && old_.knows(result.accuracy);
  candidate.key = by_old ? old_.key.get() : key_.get();
  candidate.decoy_key = !by_old || old_.is_alike ? decoy_.key.get() : nullptr;
  const Solver* solver = solver_of(*workload().problem);
  if (const std::string& reason = candidate.key->expected_for().unjudged; !reason.empty()) {
    result.verdict = {Status::kUnjudged, reason};
  } else if (solver != nullptr && solver->has_trial && !candidate.variant->is_python) {
    result.verdict = {Status::kUnjudged,
                      "random outputs are judged only for Python: give this as a solution.json"};
  } else if (is_old && !old_.obstacle.empty()) {
    result.verdict = {Status::kSkipped, old_.obstacle};
    result.reference.differs = old_.obstacle;
  }
}

Candidate Examination::admit(const VariantId& variant, const LaunchOptions& first) {
  const Problem& problem = *workload().problem;
  Candidate candidate{&variant_with(problem, variant)};
  candidate.result = describe_case(problem, *candidate.variant, workload().params);
  candidate.result.warnings = cautions_;
  assign_keys(candidate);
  attempt(candidate, Activity::kPreparing, "preparing", [&] {
    candidate.trial = std::make_unique<Trial>(*candidate.variant,
                                              executors_.of(candidate.variant->side), *workspace_);
  });
  distract(candidate, Activity::kPreparing, "warming up");
  candidate.warm_up_wall_s = candidate.launch_wall_s;
  candidate.first = check(candidate, Activity::kLaunching, "running its first launch", first);
  settle_lapse(candidate);
  if (candidate.lapse) distract(candidate, Activity::kLaunching, "running a later launch");
  if (decoy_.blinds) {
    candidate.result.verdict = combined(
        candidate.result.verdict,
        {Status::kUnjudged,
         "the right answer to another input would pass too, so this one checks nothing. Use an "
         "input on which the answer varies more, or return it before its last sum or in a wider "
         "type"});
  }
  if (conduct_.timed && !decoy_.mistake.empty())
    candidate.result.verdict = combined(candidate.result.verdict, problems_mistake(decoy_.mistake));
  return candidate;
}

void Examination::distract(Candidate& candidate, Activity activity, std::string_view doing) {
  Sample sample;
  attempt(candidate, activity, doing, [&] {
    const Stopwatch clock;
    sample = candidate.trial->launch_on_decoy();
    candidate.launch_wall_s = clock.seconds();
    ++candidate.decoy_launches;
  });
  if (candidate.decoy_key != nullptr && !candidate.right_decoy_digests.contains(sample.digest))
    judge_on_decoy(candidate, sample);
  settle_lapse(candidate);
}

void Examination::judge_on_decoy(Candidate& candidate, const Sample& sample) {
  attempt(candidate, Activity::kJudging, "being judged", [&] {
    Arrays outputs = candidate.trial->outcome().outputs;
    const Verdict verdict = candidate.decoy_key->judge(candidate.result.accuracy, outputs);
    if (verdict.status != Status::kWrong) {
      candidate.right_decoy_digests.insert(sample.digest);
    } else if (!candidate.lapse) {
      for (auto& [name, array] : outputs) array = cloned_in_place(array);
      const bool kept =
          candidate.key->judge(candidate.result.accuracy, outputs).status == Status::kPass;
      candidate.lapse = {verdict, std::move(outputs), candidate.decoy_launches, kept};
    } else if (candidate.right_decoy_digests.empty()) {
      // Always wrong on a decoy that no generator made, which may break what the variant relies on.
      candidate.decoy_key = nullptr;
      candidate.lapse.reset();
    }
  });
}

// It waits for the first launch on the real input, which has more to say of a variant that is
// wrong on both.
void Examination::settle_lapse(Candidate& candidate) const {
  if (!candidate.lapse || !candidate.passing() || candidate.launches.empty()) return;
  if (!decoy_.is_generated && candidate.right_decoy_digests.empty() && !candidate.lapse->kept)
    return;
  Verdict& verdict = candidate.result.verdict;
  verdict = combined(verdict, candidate.lapse->verdict);
  verdict.reason.insert(
      0,
      candidate.lapse->kept
          ? "gave the real input's answer to the decoy, so it does not read its arguments: "
          : fmt::format(
                "wrong on the decoy input {}, and right on its other launches (a race, state kept "
                "between launches, or values that it cannot take?): ",
                candidate.lapse->launch == 1 ? "in its warm-up" : "between two samples"));
  save(candidate, *candidate.decoy_key, candidate.lapse->outputs);
  candidate.lapse.reset();
}

void Examination::save(Candidate& candidate, AnswerKey& key, const Arrays& outputs) const {
  CaseResult& result = candidate.result;
  if (assignment_.out.empty()) return;
  save_failure(std::filesystem::path(assignment_.out) / result.nvtx_range, key, outputs, result);
}

Sample Examination::check(Candidate& candidate, Activity activity, std::string_view doing,
                          LaunchOptions options, bool is_last) {
  Poison poison = poison_of_launch(candidate.launches.size());
  // Only the host sees an output that the variant never bound, so it must see two poisons.
  const bool on_host = is_last && candidate.passed_with_poison;
  if (on_host && poison == poison_of_launch(0)) poison = Poison::kHigh;
  options.contents = {Input::kReal, poison, poison};
  options.wait_for_strays |= is_last;
  Sample sample;
  attempt(candidate, activity, doing, [&] {
    const Stopwatch clock;
    sample = candidate.trial->launch(options);
    candidate.launch_wall_s = clock.seconds();
    candidate.launches.push_back({poison, false});
  });
  if (on_host || !candidate.right_digests.contains(sample.digest)) judge(candidate, sample);
  candidate.result.checked_launches = std::ssize(candidate.launches);
  return sample;
}

void Examination::recheck(Candidate& candidate, int count, double budget_s) {
  const Stopwatch clock;
  for (int i = 0; i < count && candidate.passing(); ++i) {
    if (candidate.launches.size() >= kPoisons.size() &&
        clock.seconds() + candidate.launch_wall_s > budget_s)
      break;
    check(candidate, Activity::kLaunching, "running a later launch", {});
  }
}

std::string Examination::likely_cause(Candidate& candidate, const Arrays& outputs) {
  if (assignment_.sanitize) return "";
  const std::string& accuracy = candidate.result.accuracy;
  if (candidate.launches.size() == 1 && candidate.decoy_key != nullptr && decoy_.mistake.empty() &&
      candidate.decoy_key->judge(accuracy, outputs).status == Status::kPass) {
    return "gave the answer to the decoy input, which it saw while preparing or warming up: ";
  }
  const auto find_stray = [&] {
    announce(candidate, Activity::kLaunching, "running again after a wrong launch");
    return conduct_.find_stray_work(*candidate.trial);
  };
  return diagnose(*candidate.trial, *candidate.variant, candidate.launches, find_stray,
                  [&](const LaunchOptions& options) {
                    announce(candidate, Activity::kLaunching, "running again after a wrong launch");
                    candidate.trial->launch(options);
                    announce(candidate, Activity::kJudging, "being judged");
                    const Arrays again = candidate.trial->outcome().outputs;
                    return judged_launch(
                        options.contents.poison,
                        candidate.key->judge(accuracy, again).status == Status::kWrong, again);
                  });
}

void Examination::judge(Candidate& candidate, const Sample& sample) {
  attempt(candidate, Activity::kJudging, "being judged", [&] {
    CaseResult& result = candidate.result;
    const Outcome outcome = candidate.trial->outcome();
    result.verdict =
        combined(result.verdict, candidate.key->judge(result.accuracy, outcome.outputs));
    result.compared = true;
    result.counts = outcome.counts;
    if (candidate.trial->returns_outputs()) result.layout = "returned";
    const Expected& expected = candidate.key->expected_for(result.accuracy);
    result.plain_tolerance = expected.plain_tolerance;
    result.bound_kind = bound_kind_of(*workload().problem, expected);
    if (candidate.passing()) candidate.right_digests.insert(sample.digest);
    if (candidate.launches.size() == 1) {
      candidate.passed_with_poison = count_like(Poison::kOnes, outcome.outputs) > 0;
      result.reference = candidate.key->mark_for(result.accuracy);
      if (candidate.passing() && candidate.key == key_.get() &&
          old_.would_fail(result.accuracy, outcome.outputs))
        result.reference.differs = "the old version of the problem would fail these outputs";
    }
    if (result.verdict.status != Status::kWrong) return;
    candidate.launches.back() =
        judged_launch(candidate.launches.back().poison, true, outcome.outputs);
    save(candidate, *candidate.key, outcome.outputs);
    if (candidate.launches.size() == 1)
      result.verdict.reason =
          candidate.key->explain(result.accuracy, outcome.outputs, result.verdict.reason);
    result.verdict.reason.insert(0, likely_cause(candidate, outcome.outputs));
    result.verdict.reason += trace_of_poison(candidate.launches);
  });
}

void Examination::report(Candidate& candidate) {
  if (const std::optional<Solution>& solution = candidate.variant->solution) {
    attempt(candidate, Activity::kLaunching, "showing its operations", [&] {
      candidate.result.only_reference_operations = solution->calls_only_reference_operations(
          workload().params, executors_.of(candidate.variant->side).gpu_index());
    });
  }
  announce(candidate, Activity::kPreparing, "releasing its resources");
  candidate.trial.reset();
  candidate.lapse.reset();
  witness_.concludes(candidate.result);
  witness_.begins({Activity::kPreparing, "finishing"});
}

}  // namespace assay
