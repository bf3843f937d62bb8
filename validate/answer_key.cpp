#include "validate/answer_key.hpp"

#include <algorithm>
#include <cmath>
#include <new>

#include "assay/error.hpp"
#include "base/cache_folder.hpp"
#include "base/format.hpp"
#include "base/stopwatch.hpp"
#include "core/registry.hpp"
#include "core/workload.hpp"
#include "device/anywhere.hpp"
#include "validate/judge.hpp"
#include "validate/reference_mark.hpp"
#include "validate/reference_store.hpp"
#include "validate/resolution.hpp"

namespace assay {
namespace {

bool all_constant(const Arrays& arrays) {
  return std::ranges::any_of(arrays, [](const auto& one) { return one.second.size() > 1; }) &&
         std::ranges::all_of(arrays, [](const auto& one) { return is_constant(one.second); });
}

// A read-only input that still holds the zeros that generate() was given.
std::string untouched_input(const Workload& workload) {
  constexpr std::int64_t kTooManyForChance = 16;
  for (const ArraySpec& spec : workload.problem->arrays) {
    if (spec.role != Role::kIn || spec.optional) continue;
    const Array& array = workload.inputs.at(spec.name);
    if (array.size() >= kTooManyForChance && elements_of(array, 0, 1).get(0) == 0 &&
        is_constant(array))
      return spec.name;
  }
  return "";
}

// A size or a choice may give a constant input on purpose. The defaults may not.
std::string generators_mistake(const Workload& workload, const Expected& expected) {
  const Problem& problem = *workload.problem;
  const std::string untouched = untouched_input(workload);
  const bool constant = all_constant(workload.inputs);
  const bool flat_answer = std::ranges::all_of(expected.values, [](const auto& one) {
    return one.second.size() == 0 || (one.second.get(0) == 0 && is_constant(one.second));
  });
  if (!constant && (untouched.empty() || !flat_answer)) return "";
  const Workload ordinary = generate_workload(problem, complete_params(problem, {}));
  if (all_constant(ordinary.inputs)) {
    return "generate() leaves the input constant, and then a wrong kernel can pass";
  }
  if (untouched.empty() || untouched_input(ordinary) != untouched || !flat_answer) return "";
  return fmt::format("generate() leaves {} all zeros, and the answer with it", untouched);
}

std::string launches_mistake(const Workload& workload) {
  const auto& launches = workload.problem->launches;
  const std::int64_t count = launches ? launches(workload.params) : 1;
  // Doing nothing can be right only for arrays that are updated in place.
  const Footprint size = footprint(*workload.problem, workload.params);
  return count < 0 || (count == 0 && size.working_bytes > size.input_bytes)
             ? fmt::format("launches() gives {}", count)
             : "";
}

}  // namespace

AnswerKey::AnswerKey(Workload workload, bool store)
    : workload_(std::move(workload)), solver_(solver_of(*workload_.problem)) {
  const Problem& problem = *workload_.problem;
  if (solver_ != nullptr) {
    expected_for();
    return;
  }
  const std::string problem_code = store ? code_of(problem) : "";
  std::optional<StoredReference> stored;
  if (const auto folder = problem_code.empty() ? std::nullopt : cache_folder("references")) {
    const std::string identity = problem.identity ? problem.identity(workload_) : "";
    if (!problem.identity || !identity.empty())
      stored.emplace(workload_, problem_code + identity, *folder, store_capacity_bytes());
  }
  Expected& expected = expected_[problem.accuracies.data()];
  if (auto found = stored ? stored->read() : std::nullopt) {
    expected = std::move(*found);
    stored_ = true;
    return;
  }
  const Stopwatch clock;
  expected = solve_workload(workload_);
  if (stored && expected.unjudged.empty()) stored->offer(expected, clock.seconds());
}

std::string AnswerKey::vet_problem(bool generated) {
  Expected& expected = expected_.at(workload_.problem->accuracies.data());
  if (!expected.unjudged.empty()) return "";
  std::string mistake = launches_mistake(workload_);
  if (mistake.empty() && generated) mistake = generators_mistake(workload_, expected);
  if (!mistake.empty()) expected.unjudged = problems_mistake(mistake).reason;
  const std::string name = generated && mistake.empty() ? untouched_input(workload_) : "";
  return name.empty()
             ? ""
             : fmt::format("the problem's generate() leaves {} all zeros, which hides faults",
                           name);
}

const Expected& AnswerKey::expected_for(const std::string& accuracy) {
  const Problem& problem = *workload_.problem;
  const Accuracy* named = &find_accuracy(problem, accuracy);
  if (expected_.contains(named)) return expected_.at(named);
  if (solver_ != nullptr) return expected_[named] = solver_->sample(workload_, named->name);
  return expected_[named] =
             for_accuracy(workload_, expected_.at(problem.accuracies.data()), *named);
}

Expected AnswerKey::whole_for(const std::string& accuracy) {
  return solver_ != nullptr ? solver_->whole(expected_for(accuracy)) : expected_for(accuracy);
}

std::string AnswerKey::explain(const std::string& accuracy, const Arrays& outputs,
                               const std::string& reason) {
  if (solver_ != nullptr) return solver_->explain(expected_for(accuracy), outputs, reason);
  const std::vector<Accuracy>& classes = workload_.problem->accuracies;
  const Accuracy* own = &find_accuracy(*workload_.problem, accuracy);
  for (const Accuracy& wider : std::span(classes).subspan(own - classes.data() + 1)) {
    if (judge(wider.name, outputs).status != Status::kPass) continue;
    return fmt::format("it loses digits, and would pass with .accuracy = \"{}\": {}", wider.name,
                       reason);
  }
  return reason;
}

const ReferenceMark& AnswerKey::mark_for(const std::string& accuracy) {
  const std::string& name = find_accuracy(*workload_.problem, accuracy).name;
  if (!marks_.contains(name)) {
    marks_[name] = mark_of(workload_, expected_for(name));
    marks_[name].stored = stored_;
    marks_[name].on_gpu = expected_for(name).evidence.contains(kSolvedOnGpu);
    marks_[name].resolution = resolution_of(workload_, expected_for(name));
  }
  return marks_.at(name);
}

Verdict AnswerKey::judge(const std::string& accuracy, const Arrays& outputs) {
  try {
    return judge_outputs(workload_, expected_for(accuracy), outputs);
  } catch (const MachineError&) {
    throw;
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    return problems_mistake(fmt::format("'{}' was thrown while judging", error.what()));
  }
}

}  // namespace assay
