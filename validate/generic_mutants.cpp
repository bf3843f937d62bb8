#include "validate/generic_mutants.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "base/format.hpp"
#include "base/host_memory.hpp"
#include "core/registry.hpp"
#include "core/workload.hpp"
#include "validate/judge.hpp"

namespace assay {
namespace {

struct Victim {
  const Workload& workload;
  const Expected& expected;
  const ArraySpec& spec;
  Array output;  // a copy of the right one, with at least one element

  std::byte* last() { return output.data() + output.bytes() - dtype_bytes(output.dtype()); }
};

void copy_rounded(const Array& from, Array& to) {
#pragma omp parallel for if (from.size() > kParallelElements)
  for (std::int64_t i = 0; i < from.size(); ++i) to.set(i, from.get(i));
}

// Each returns why it cannot apply, or nothing.

const char* zero_all(Victim& victim) {
  victim.output.fill_bytes(0);
  return nullptr;
}

const char* keep_input(Victim& victim) {
  const Arrays& inputs = victim.workload.inputs;
  auto input = inputs.find(victim.spec.name);
  if (input == inputs.end()) {
    input = std::ranges::find_if(inputs, [&](const auto& named) {
      return named.second.shape() == victim.output.shape() &&
             is_floating(named.second.dtype()) == is_floating(victim.output.dtype());
    });
  }
  if (input == inputs.end()) return "no input has its shape";
  copy_rounded(input->second, victim.output);
  return nullptr;
}

const char* shift_by_one(Victim& victim) {
  std::rotate(victim.output.data(), victim.last(), victim.output.data() + victim.output.bytes());
  return nullptr;
}

const char* plant_nan(Victim& victim) {
  if (!is_floating(victim.output.dtype())) return "it holds integers";
  victim.output.set(victim.output.size() / 2, NAN);
  return nullptr;
}

// It keeps the input's value if that differs, as after a kernel that works in place; or the poison.
const char* leave_last(Victim& victim) {
  const int bytes = dtype_bytes(victim.output.dtype());
  const std::int64_t last = victim.output.size() - 1;
  const Array* input =
      victim.spec.is_input() ? &victim.workload.inputs.at(victim.spec.name) : nullptr;
  if (input != nullptr && input->get(last) != victim.output.get(last)) {
    victim.output.set(last, input->get(last));
  } else {
    std::memset(victim.last(), 0xFF, bytes);
  }
  return nullptr;
}

const char* nudge_tightest(Victim& victim) {
  Array& output = victim.output;
  const auto nudge = [&](std::int64_t i) {
    if (output.dtype() == DType::kFloat8E8M0) return output.get(i) / 2;
    return std::max(0.01 * std::abs(output.get(i)), 4 * ulp(output.dtype(), output.get(i)));
  };
  const auto bounds = victim.expected.bounds.find(victim.spec.name);
  std::int64_t tightest = -1;
  double least = HUGE_VAL;
  for (std::int64_t i = 0; i < output.size(); ++i) {
    if (!std::isfinite(output.get(i))) continue;
    const double bound = bounds == victim.expected.bounds.end() ? 0 : bounds->second.get(i);
    if (bound == kAnything) continue;
    if (const double room = std::max(bound, 0.0) / nudge(i); tightest < 0 || room < least) {
      tightest = i;
      least = room;
    }
  }
  if (tightest < 0) return "it has no finite element";
  // Towards zero, which no type's range can stop.
  output.set(tightest, output.get(tightest) - std::copysign(nudge(tightest), output.get(tightest)));
  return nullptr;
}

struct GenericMutant {
  const char* name;
  const char* (*spoil)(Victim&);
};
constexpr GenericMutant kGenericMutants[] = {
    {"all_zeros", zero_all}, {"input_unchanged", keep_input}, {"shifted_by_one", shift_by_one},
    {"one_nan", plant_nan},  {"last_unwritten", leave_last},  {"tightest_off", nudge_tightest}};

Arrays rounded_answer(const Workload& workload, const Expected& expected) {
  Arrays outputs;
  for (const auto& [name, values] : expected.values) {
    const DType type = array_dtype(find_array(*workload.problem, name), workload.params);
    outputs[name] = values.dtype() == type ? values : Array(type, values.shape());
    if (values.dtype() != type) copy_rounded(values, outputs[name]);
  }
  return outputs;
}

// Elements that may hold anything do not count.
bool same_values(const Array& a, const Array& b, const Expected& expected,
                 const std::string& name) {
  const Array* bounds = expected.bounds.contains(name) ? &expected.bounds.at(name) : nullptr;
  bool same = true;
#pragma omp parallel for reduction(&& : same) if (a.size() > kParallelElements)
  for (std::int64_t i = 0; i < a.size(); ++i) {
    same = same && (a.get(i) == b.get(i) || (std::isnan(a.get(i)) && std::isnan(b.get(i))) ||
                    (bounds != nullptr && bounds->get(i) == kAnything));
  }
  return same;
}

Verdict try_mutant(const GenericMutant& mutant, Victim victim, Arrays outputs) {
  if (victim.output.size() == 0) return {Status::kSkipped, "it is empty"};
  if (const char* reason = mutant.spoil(victim)) return {Status::kSkipped, reason};
  if (same_values(victim.output, outputs.at(victim.spec.name), victim.expected, victim.spec.name)) {
    return {Status::kSkipped, "it changes nothing"};
  }
  outputs[victim.spec.name] = victim.output;
  return judge_outputs(victim.workload, victim.expected, outputs);
}

DType next_narrower(DType type) {
  if (type == DType::kFloat64) return DType::kFloat32;
  return type == DType::kFloat32 ? DType::kFloat16 : DType::kFloat8E4M3;
}

// Only the precision is lost, not the range, or an overflow would give it away.
Array with_precision_of(DType narrow, const Array& array) {
  Array rounded(array.dtype(), array.shape());
  const double steps = 1 / unit_roundoff(narrow);
#pragma omp parallel for if (array.size() > kParallelElements)
  for (std::int64_t i = 0; i < array.size(); ++i) {
    int exponent = 0;
    const double fraction = std::frexp(array.get(i), &exponent);
    rounded.set(i, std::ldexp(std::nearbyint(fraction * steps) / steps, exponent));
  }
  return rounded;
}

// Whether some floating output moved by a fair part of `roundoff`, and could show it.
bool shows_rounding(const Arrays& right, const Arrays& lossy, double roundoff) {
  return std::ranges::any_of(right, [&](const auto& named) {
    const auto& [name, output] = named;
    if (!is_floating(output.dtype()) || unit_roundoff(output.dtype()) * 8 > roundoff) return false;
    double largest = 0;
    double moved = 0;
    for (std::int64_t i = 0; i < std::min(output.size(), lossy.at(name).size()); ++i) {
      if (!std::isfinite(output.get(i))) continue;
      largest = std::max(largest, std::abs(output.get(i)));
      moved = std::max(moved, std::abs(output.get(i) - lossy.at(name).get(i)));
    }
    return moved > largest * roundoff / 16;
  });
}

// The reference on inputs of the next narrower type, under the first class: a later one may allow
// it.
Verdict try_lost_precision(const Workload& workload, const Expected& solved, const Arrays& right) {
  Workload narrowed = workload;
  double roundoff = 0;
  for (auto& [name, array] : narrowed.inputs) {
    if (!is_floating(array.dtype()) || dtype_bytes(array.dtype()) == 1) continue;
    const DType narrow = next_narrower(array.dtype());
    array = with_precision_of(narrow, array);
    roundoff = std::max(roundoff, unit_roundoff(narrow));
  }
  if (roundoff == 0) return {Status::kSkipped, "no input has a narrower type"};
  const Arrays lossy = rounded_answer(narrowed, solve_workload(narrowed));
  Verdict verdict = judge_outputs(workload, solved, lossy);
  if (verdict.status == Status::kPass && !shows_rounding(right, lossy, roundoff)) {
    return {Status::kSkipped, "the roundings cancel or do not reach the output"};
  }
  return verdict;
}

}  // namespace

std::vector<CaseResult> judge_generic_mutants(const Workload& workload) {
  const Problem& problem = *workload.problem;
  const Expected solved = solve_workload(workload);
  const Arrays right = rounded_answer(workload, solved);
  if (const Verdict verdict = judge_outputs(workload, solved, right);
      verdict.status == Status::kWrong) {
    throw std::runtime_error("the bound fails the reference's own answer: " + verdict.reason);
  }
  std::vector<Expected> classes;
  classes.reserve(problem.accuracies.size());
  for (const Accuracy& accuracy : problem.accuracies) {
    // A Solver offers its classes to every problem, so only those in use are this one's.
    const auto uses = [&](const RegisteredVariant* one) { return one->accuracy == accuracy.name; };
    if (classes.empty() || solver_of(problem) == nullptr ||
        std::ranges::any_of(variants_of(problem), uses))
      classes.push_back(for_accuracy(workload, solved, accuracy));
  }

  std::vector<CaseResult> results;
  for (const ArraySpec& spec : problem.arrays) {
    if (!spec.is_output()) continue;
    for (const GenericMutant& mutant : kGenericMutants) {
      const std::string name = fmt::format("{}({})", mutant.name, spec.name);
      CaseResult result{.id = case_id(problem, name, workload.params),
                        .problem = problem.name,
                        .variant = name,
                        .params = workload.params,
                        .plain_tolerance = solved.plain_tolerance};
      for (const Expected& expected : classes) {
        const Verdict verdict =
            try_mutant(mutant, {workload, expected, spec, right.at(spec.name).clone()}, right);
        if (!result.compared || verdict.bound_used < result.verdict.bound_used)
          result.verdict = verdict;
        result.compared = true;
      }
      results.push_back(std::move(result));
    }
  }
  const std::string name = "lost_precision";
  results.push_back({.id = case_id(problem, name, workload.params),
                     .problem = problem.name,
                     .variant = name,
                     .params = workload.params,
                     .verdict = try_lost_precision(workload, solved, right),
                     .compared = true,
                     .plain_tolerance = solved.plain_tolerance});
  return results;
}

}  // namespace assay
