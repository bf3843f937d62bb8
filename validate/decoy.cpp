#include "validate/decoy.hpp"

#include <algorithm>
#include <cmath>

#include "assay/error.hpp"
#include "base/format.hpp"
#include "base/host_memory.hpp"
#include "base/text.hpp"
#include "device/anywhere.hpp"

namespace assay {
namespace {

// Such inputs, and so their answers, can be equal by chance.
constexpr std::int64_t kTinyBytes = 64;

bool all_identical(const Arrays& first, const Arrays& second) {
  return first.size() == second.size() && std::ranges::all_of(first, [&](const auto& named) {
           return second.contains(named.first) &&
                  are_identical(named.second, second.at(named.first));
         });
}

// Whether one array could be the right `name` for both.
bool outputs_agree(const Expected& first, const Expected& second, const std::string& name) {
  const auto bound = [&](const Expected& expected, std::int64_t i) {
    const auto found = expected.bounds.find(name);
    if (found == expected.bounds.end() || i >= found->second.size()) return 0.0;
    return found->second.get(i) == kAnything ? HUGE_VAL : std::max(found->second.get(i), 0.0);
  };
  const Array& ones = first.values.at(name);
  const Array& others = second.values.at(name);
  if (others.shape() != ones.shape()) return false;
  for (std::int64_t i = 0; i < ones.size(); ++i) {
    if (std::isnan(ones.get(i)) != std::isnan(others.get(i)) ||
        std::abs(ones.get(i) - others.get(i)) > bound(first, i) + bound(second, i))
      return false;
  }
  return true;
}

enum class Likeness : std::uint8_t { kNone, kOfOneOutput, kWhole };

// A count or a constant may well be the same for both.
Likeness likeness_of(const Expected& first, const Expected& second) {
  bool all = true;
  bool one = false;
  bool has_values = false;  // a judge of the problem's own may go by the evidence alone
  for (const auto& [name, values] : first.values) {
    const bool agree = outputs_agree(first, second, name);
    all &= agree;
    one |= agree && values.bytes() > kTinyBytes && !is_constant(values);
    has_values |= values.size() > 0 && !std::isnan(values.get(0));
  }
  if (all && (has_values || all_identical(first.evidence, second.evidence)))
    return Likeness::kWhole;
  return one ? Likeness::kOfOneOutput : Likeness::kNone;
}

void rotate_rows(Array& array) {
  if (array.shape().empty() || array.size() == 0) return;
  const std::int64_t row_bytes = array.bytes() / array.shape()[0];
  std::rotate(array.data(), array.data() + row_bytes, array.data() + array.bytes());
}

// Scaling keeps signs, order, the range from 0 to 1 and indices within their arrays, and changes a
// sum. Where nothing was drawn, rotating changes what scaling does not, such as a norm; and the
// integers are then likely to be a structure, and stay.
bool alter(Workload& workload, bool ignores_seed) {
  bool altered = false;
  for (auto& named : workload.inputs) {
    Array& array = named.second;
    const bool floating = is_floating(array.dtype());
    if (array.dtype() == DType::kBool || (!floating && ignores_seed)) continue;
    array = on_host(array).clone();
    if (ignores_seed) rotate_rows(array);
#pragma omp parallel for if (array.size() > kParallelElements)
    for (std::int64_t i = 0; i < array.size(); ++i)
      array.set(i, floating ? 0.75 * array.get(i) : std::trunc(0.75 * array.get(i)));
    altered = true;
  }
  return altered;
}

std::unique_ptr<AnswerKey> key_if_any(const Workload& decoy, bool store) {
  try {
    auto key = std::make_unique<AnswerKey>(decoy, store);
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

bool is_exact(const Expected& expected) {
  return std::ranges::all_of(expected.bounds, [](const auto& named) {
    return std::ranges::all_of(named.second.template as<double>(),
                               [](double bound) { return bound <= 0; });
  });
}

std::string caution_about(const Workload& decoy, const Workload& real) {
  std::vector<std::string> fixed;
  for (const auto& [name, array] : real.inputs) {
    if (is_floating(array.dtype()) && array.bytes() > kTinyBytes &&
        are_identical(array, decoy.inputs.at(name)) && !is_constant(array))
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
  const bool has_solver = solver_of(*input.problem) != nullptr;
  Decoy decoy{has_solver ? workload_for_solver(*input.problem, input.params, ~assignment.seed)
                         : make_decoy(input, assignment.seed),
              nullptr, !input.problem->decoy};
  if (assignment.sanitize || !real.expected_for().unjudged.empty()) return decoy;
  const auto solve = [&] {
    decoy.key.reset();
    if (all_identical(decoy.workload.inputs, input.inputs)) return Likeness::kWhole;
    decoy.key = key_if_any(decoy.workload, assignment.store);
    return decoy.key ? likeness_of(real.expected_for(), decoy.key->expected_for())
                     : Likeness::kNone;
  };
  const bool ignores_seed = all_identical(decoy.workload.inputs, input.inputs);
  Likeness likeness = solve();
  decoy.blinds = has_solver && likeness == Likeness::kWhole && !ignores_seed &&
                 assignment.input.empty() && !may_agree(input, ignores_seed) &&
                 !is_exact(real.expected_for());
  if (decoy.blinds) return decoy;
  if (likeness != Likeness::kNone && decoy.is_generated && alter(decoy.workload, ignores_seed)) {
    decoy.is_generated = false;
    likeness = solve();
  }
  if (decoy.is_generated) decoy.caution = caution_about(decoy.workload, input);
  if (likeness == Likeness::kOfOneOutput)
    decoy.caution =
        "one output is the same for the decoy, so it could be kept from launch to launch";
  if (likeness != Likeness::kWhole || may_agree(input, ignores_seed)) return decoy;
  const std::string passes = ", so a variant that kept its answer would pass";
  if (ignores_seed) {
    decoy.mistake = input.problem->decoy
                        ? "its decoy equals its input" + passes
                        : "its input is the same under every seed" + passes +
                              ". Draw it at random, and leave the seeding to assay";
  } else if (assignment.input.empty() && !input.problem->decoy) {
    decoy.mistake = "a second input has the same answer" + passes +
                    ". Draw an input on which the answer varies";
  } else {
    // As where a search of the user's data finds nothing, which is no fault of the problem's.
    decoy.caution = "the decoy has the same answer as this input" + passes;
  }
  return decoy;
}

}  // namespace assay
