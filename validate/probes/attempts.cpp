#include "validate/probes/attempts.hpp"

#include <algorithm>
#include <stdexcept>

#include "base/format.hpp"
#include "base/host_memory.hpp"
#include "base/stopwatch.hpp"
#include "base/text.hpp"
#include "device/anywhere.hpp"
#include "validate/probes/by_domain.hpp"
#include "validate/probes/probe_file.hpp"
#include "validate/probes/probe_sizes.hpp"
#include "validate/probes/telling.hpp"

namespace assay {
namespace {

struct NotMade : std::runtime_error {
  using std::runtime_error::runtime_error;
};

std::string key_of_input(const Probe& probe) {
  return probe_to_json({.params = probe.params, .change = probe.change});
}

std::string key_of_attempt(const Candidate& candidate, const Probe& probe) {
  return fmt::format("{} {} {}", candidate.result.variant,
                     static_cast<int>(candidate.result.version), probe_to_json(probe));
}

// For the exception that is being handled.
Finding finding_in_exception(Family family) {
  try {
    throw;
  } catch (const OutOfMemory& error) {
    return {Standing::kNotTried, fmt::format("out of memory: {}", error.what())};
  } catch (const std::bad_alloc&) {
    return {Standing::kNotTried, "out of memory"};
  } catch (const MachineError&) {
    throw;
  } catch (const Misbehaviour& error) {
    return {Standing::kFails, error.what()};
  } catch (const std::exception& error) {
    const bool refuses = dynamic_cast<const Unsupported*>(&error) != nullptr ||
                         dynamic_cast<const Refusal*>(&error) != nullptr ||
                         dynamic_cast<const std::invalid_argument*>(&error) != nullptr ||
                         family == Family::kLayouts || family == Family::kAlignment;
    return {refuses ? Standing::kRefuses : Standing::kFails, error.what(), Status::kCrashed};
  } catch (...) {
    return {Standing::kFails, "it threw something unknown", Status::kCrashed};
  }
}

Array zeros_apart(Executor& executor, const ArraySpec& spec, const Params& params) {
  const DType type = array_dtype(spec, params);
  const Shape shape = array_shape(spec, params);
  return Borrowing::array(type, shape,
                          executor.allocate_apart(element_count(shape) * dtype_bytes(type)).block,
                          executor.gpu_index() >= 0);
}

LaunchOptions options_for(Input input, Poison poison, std::string_view manner) {
  return {.contents = {input, poison, poison, manner}};
}

}  // namespace

Attempts::Attempts(Examination& examination)
    : examination_(examination),
      prober_(prober_for(*examination.workload().problem)),
      journal_(examination.assignment().probing.journal) {}

bool Attempts::is_own_input(const Probe& probe) const {
  return probe.family == Family::kMemory && probe.params == examination_.workload().params;
}

void Attempts::note(const std::string& key, const Finding& finding) {
  journal_[key] = finding;
  examination_.witness().notes(key, finding);
  if (finding.ended_worker) examination_.witness().loses_gpu();
}

void Attempts::note_if_gpu_is_lost() {
  Executor* gpu = examination_.executors().gpu;
  if (gpu != nullptr && !gpu->recover()) note(posed_key_, {.ended_worker = true});
}

void Attempts::announce(const Candidate& candidate, const Probe& probe) const {
  examination_.witness().begins({Activity::kProbing, "probing where " + probe.text,
                                 candidate.variant->id(), true, key_of_attempt(candidate, probe)});
}

bool Attempts::alter(const Probe& probe, Workload& workload) const {
  try {
    return prober_->alter(probe, workload);
  } catch (const MachineError&) {
    throw;
  } catch (const std::runtime_error& error) {
    throw NotMade("a probe could not be made: " + headline_of(error.what()));
  }
}

std::optional<Workload> Attempts::altered(const Probe& probe, Side side) const {
  const Workload& given = examination_.workload();
  const Problem& problem = *given.problem;
  Workload workload{&problem, probe.params};
  if (probe.family == Family::kHuge) {
    prober_->foresee(probe);
    for (const ArraySpec& spec : problem.arrays) {
      if (spec.is_input())
        workload.inputs[spec.name] =
            zeros_apart(examination_.executors().of(side), spec, probe.params);
    }
  } else if (probe.params != given.params) {
    if (!are_allowed(problem, probe.params)) return std::nullopt;
    workload = workload_for_solver(problem, probe.params, examination_.assignment().seed);
  } else {
    for (const auto& [name, array] : given.inputs)
      workload.inputs[name] = probe.change.empty() ? array : cloned_in_place(array);
  }
  if (!probe.change.empty() && !alter(probe, workload)) return std::nullopt;
  return workload;
}

const Posed& Attempts::posed(const Probe& probe, Side side) {
  const std::string key = key_of_input(probe);
  // A variant works on a huge input itself, and may have changed it.
  if (key == posed_key_ && probe.family != Family::kHuge) return posed_;
  examination_.workspace().set_probe({});
  posed_ = {};
  posed_key_ = key;
  if (journal_.contains(key)) return posed_;  // the reference has ended a worker
  const Problem& problem = *examination_.workload().problem;
  examination_.witness().begins({Activity::kProbing,
                                 "making the probe where " + probe.text,
                                 {},
                                 problem.solve_can_time_out,
                                 key});
  try {
    const Stopwatch clock;
    std::optional<MemoryCeiling> ceiling;
    if (probe.family != Family::kHuge) ceiling.emplace();
    if (auto workload = altered(probe, side)) {
      posed_.workload = std::move(*workload);
      posed_.question = prober_->pose(probe, posed_.workload);
    }
    posed_.seconds = clock.seconds();
  } catch (const OutOfMemory& error) {
    posed_ = {.obstacle = fmt::format("out of memory: {}", error.what())};
  } catch (const NotMade& error) {
    posed_ = {.obstacle = error.what()};
  } catch (const std::exception&) {
    posed_ = {};  // the problem has no such input, or no answer to it
  }
  if (!posed_.question) note_if_gpu_is_lost();
  return posed_;
}

Finding Attempts::noted(const Candidate& candidate, const Probe& probe,
                        const std::function<Finding()>& action) {
  const std::string key = key_of_attempt(candidate, probe);
  if (journal_.contains(key)) return journal_.at(key);
  Finding finding;
  try {
    announce(candidate, probe);
    finding = action();
  } catch (...) {
    finding = finding_in_exception(probe.family);
    if (!examination_.executors().of(candidate.variant->side).recover())
      finding = {Standing::kFails, finding.reason, Status::kCrashed, true};
  }
  note(key, finding);
  return finding;
}

Finding Attempts::of(Candidate& candidate, const Probe& probe) {
  return noted(candidate, probe, [&]() -> Finding {
    if (is_own_input(probe)) return on_own_input(candidate, probe);
    const RegisteredVariant& variant = *candidate.variant;
    const Posed& input = posed(probe, variant.side);
    if (!input.question) return {Standing::kNotTried, input.obstacle};
    announce(candidate, probe);
    if (const std::string why = variant.why_declined(probe.params); !why.empty())
      return {Standing::kRefuses, why};
    const bool fits = probe.params == examination_.workload().params &&
                      probe.fence.side == Fence::Side::kNone &&
                      input.question->capacity == examination_.workspace().capacity;
    return fits ? in_own_buffers(candidate, probe) : in_new_buffers(candidate, probe);
  });
}

Finding Attempts::on_own_input(Candidate& candidate, const Probe& probe) {
  const auto checked = [&](Trial& trial, Poison poison) -> Finding {
    const Sample sample = trial.launch(options_for(Input::kReal, poison, probe.manner));
    if (candidate.right_digests.contains(sample.digest)) return {Standing::kHolds};
    const Verdict verdict =
        candidate.key->judge(candidate.result.accuracy, trial.outcome().outputs);
    if (verdict.status != Status::kWrong) return {Standing::kHolds};
    return {Standing::kFails, verdict.reason};
  };
  if (probe.fence.side == Fence::Side::kNone) {
    Finding first = checked(*candidate.trial, Poison::kOnes);
    if (first.standing != Standing::kHolds) return first;
    // The result of each call is still held while the next is made.
    candidate.trial->launch(options_for(Input::kDecoy, Poison::kOnes, probe.manner));
    return checked(*candidate.trial, Poison::kHigh);
  }
  Executor& executor = examination_.executors().of(candidate.variant->side);
  auto trial = std::make_unique<Trial>(*candidate.variant, executor, examination_.workspace(),
                                       Placement{probe.fence, &candidate.trial->memory()});
  Finding finding = checked(*trial, Poison::kOnes);
  constexpr double kKeptShare = 0.05;
  if (candidate.variant->is_python &&
      static_cast<double>(kept_.size() + 1) * trial->allocated_bytes() <
          kKeptShare * executor.free_bytes())
    kept_.push_back(std::move(trial));
  return finding;
}

Finding Attempts::judged(const Candidate& candidate, const Probe& probe, const Arrays& outputs) {
  const Problem& problem = *examination_.workload().problem;
  examination_.witness().begins({Activity::kProbing,
                                 "judging the probe where " + probe.text,
                                 {},
                                 problem.solve_can_time_out,
                                 posed_key_});
  Finding finding;
  try {
    finding =
        posed_.question->judge(find_accuracy(problem, candidate.result.accuracy).name, outputs);
  } catch (const OutOfMemory&) {
    throw;
  } catch (const std::runtime_error& error) {  // which is no fault of the variant's
    note_if_gpu_is_lost();
    finding.reason = "a probe could not be judged: " + headline_of(error.what());
  }
  finding.pace_s = posed_.seconds;
  announce(candidate, probe);
  return finding;
}

// They are those of its timed launches, so what it keeps by their addresses is still there.
Finding Attempts::in_own_buffers(Candidate& candidate, const Probe& probe) {
  examination_.workspace().set_probe(posed_.workload.inputs);
  const auto launched = [&](const std::string& manner) {
    candidate.trial->launch(options_for(Input::kProbe, Poison::kOnes, manner));
    return judged(candidate, probe, candidate.trial->outcome().outputs);
  };
  Finding finding = launched(probe.manner);
  if (probe.family != Family::kLayouts || finding.standing != Standing::kHolds) return finding;
  finding = launched("");
  if (finding.standing == Standing::kFails) finding.reason += ", in the call after one";
  return finding;
}

Finding Attempts::in_new_buffers(const Candidate& candidate, const Probe& probe) {
  const Workload& workload = posed_.workload;
  Executor& executor = examination_.executors().of(candidate.variant->side);
  Workspace workspace(workload, workload, posed_.question->capacity);
  workspace.lends_outputs = examination_.workspace().lends_outputs;
  const bool is_huge = probe.family == Family::kHuge;
  Arrays outputs;
  for (const ArraySpec& spec : is_huge ? workload.problem->arrays : std::vector<ArraySpec>()) {
    workspace.bare[spec.name] =
        spec.is_input() ? workload.inputs.at(spec.name) : zeros_apart(executor, spec, probe.params);
    if (spec.is_output()) outputs[spec.name] = workspace.bare[spec.name];
  }
  const MemoryCeiling ceiling;
  Trial trial(*candidate.variant, executor, workspace,
              {probe.fence, nullptr, probe.params != examination_.workload().params});
  const Poison poison = probe.fence.side == Fence::Side::kNone ? Poison::kOnes : Poison::kHigh;
  trial.launch(options_for(Input::kReal, poison, probe.manner));
  Finding finding = judged(candidate, probe, is_huge ? outputs : trial.outcome().outputs);
  // The first launch may have compiled it.
  if (is_huge && probe.growth == 0) finding.pace_s = trial.launch({}).time_s;
  return finding;
}

}  // namespace assay
