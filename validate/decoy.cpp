#include "validate/decoy.hpp"

#include <algorithm>
#include <cmath>

#include "core/error.hpp"
#include "core/format.hpp"
#include "core/host_memory.hpp"
#include "core/text.hpp"

namespace assay {
namespace {

// Such inputs, and so their answers, can be equal by chance.
constexpr std::int64_t kTinyBytes = 64;

bool all_identical(const Arrays& first, const Arrays& second) {
  return first.size() == second.size() && std::ranges::all_of(first, [&](const auto& named) {
           return second.contains(named.first) && identical(named.second, second.at(named.first));
         });
}

// Whether one output could be right for both.
bool answers_agree(const Expected& first, const Expected& second) {
  const auto bound = [](const Expected& expected, const std::string& name, std::int64_t i) {
    const auto found = expected.bounds.find(name);
    if (found == expected.bounds.end() || i >= found->second.size()) return 0.0;
    return found->second.get(i) == kAnything ? HUGE_VAL : std::max(found->second.get(i), 0.0);
  };
  bool has_values = false;
  for (const auto& [name, values] : first.values) {
    const Array& others = second.values.at(name);
    if (others.shape() != values.shape()) return false;
    for (std::int64_t i = 0; i < values.size(); ++i) {
      const double one = values.get(i);
      const double other = others.get(i);
      has_values |= !std::isnan(one);
      if (std::isnan(one) != std::isnan(other) ||
          std::abs(one - other) > bound(first, name, i) + bound(second, name, i))
        return false;
    }
  }
  return has_values || all_identical(first.evidence, second.evidence);
}

void rotate_rows(Array& array) {
  if (array.shape().empty() || array.size() == 0) return;
  const std::int64_t row_bytes = array.bytes() / array.shape()[0];
  std::rotate(array.data(), array.data() + row_bytes, array.data() + array.bytes());
}

// Scaling keeps signs, order and the range from 0 to 1, and changes a sum. Rotating changes what
// scaling does not, such as a norm. A generator's integers may be offsets or indices, and stay.
bool alter(Workload& workload, bool rotating) {
  bool altered = false;
  for (auto& named : workload.inputs) {
    Array& array = named.second;
    const bool floating = is_floating(array.dtype());
    if (!floating && workload.problem->generate) continue;
    array = array.clone();
    if (rotating) rotate_rows(array);
#pragma omp parallel for if (array.size() > kParallelElements)
    for (std::int64_t i = 0; i < array.size(); ++i)
      array.set(i, floating ? 0.75 * array.get(i) : std::trunc(0.75 * array.get(i)));
    altered = true;
  }
  return altered;
}

std::unique_ptr<AnswerKey> key_if_any(const Workload& decoy, const std::string& problem_code) {
  try {
    auto key = std::make_unique<AnswerKey>(decoy, problem_code);
    return key->expected_for().unjudged.empty() ? std::move(key) : nullptr;
  } catch (const MachineError&) {
    throw;
  } catch (const std::runtime_error&) {
    return nullptr;
  }
}

// Whether its size excuses an equal answer. An axis of one makes that of a softmax a constant.
bool may_agree(const Workload& workload, bool ignores_seed) {
  const Footprint size = footprint(*workload.problem, workload.params);
  if (size.input_bytes <= kTinyBytes ||
      (size.output_bytes == 0 && !has_late_output(*workload.problem)))
    return true;
  return !ignores_seed && std::ranges::any_of(workload.inputs, [](const auto& named) {
    const Shape& shape = named.second.shape();
    return shape.size() > 1 && std::ranges::min(shape) <= 1;
  });
}

std::string caution_about(const Workload& decoy, const Workload& real) {
  std::vector<std::string> fixed;
  for (const auto& [name, array] : real.inputs) {
    if (is_floating(array.dtype()) && array.bytes() > kTinyBytes &&
        identical(array, decoy.inputs.at(name)) && !is_constant(array))
      fixed.push_back(name);
  }
  if (fixed.empty()) return "";
  return fmt::format(
      "the decoy has the same {} as the input, so work on that could be done outside the clock",
      join(fixed, " and "));
}

}  // namespace

Decoy decoy_for(AnswerKey& real, const Assignment& assignment) {
  const Workload& input = real.workload();
  Decoy decoy{make_decoy(input, assignment.seed), nullptr, !input.problem->decoy};
  if (assignment.sanitize || !real.expected_for().unjudged.empty()) return decoy;
  const auto is_another = [&] {
    decoy.key.reset();
    if (all_identical(decoy.workload.inputs, input.inputs)) return false;
    decoy.key = key_if_any(decoy.workload, assignment.problem_code);
    return !decoy.key || !answers_agree(real.expected_for(), decoy.key->expected_for());
  };
  const bool ignores_seed = all_identical(decoy.workload.inputs, input.inputs);
  bool differs = is_another();
  if (!differs && decoy.is_generated && alter(decoy.workload, ignores_seed)) {
    decoy.is_generated = false;
    differs = is_another();
  }
  if (decoy.is_generated) decoy.caution = caution_about(decoy.workload, input);
  if (differs || may_agree(input, ignores_seed)) return decoy;
  const std::string passes = ", so a variant that kept its answer would pass";
  if (ignores_seed) {
    decoy.mistake = input.problem->decoy ? "its decoy equals its input" + passes
                                         : "its input is the same under every seed" + passes +
                                               ". Leave the seeding to assay";
  } else if (assignment.input.empty() && !input.problem->decoy) {
    decoy.mistake = "a second input has the same answer" + passes + ". Draw it from a wider range";
  } else {
    // As where a search of the user's data finds nothing, which is no fault of the problem's.
    decoy.caution = "the decoy has the same answer as this input" + passes;
  }
  return decoy;
}

}  // namespace assay
