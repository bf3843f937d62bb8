// Why a launch was wrong, from launching the variant again under other conditions.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "validate/trial.hpp"

namespace assay {

struct JudgedLaunch {
  Poison poison;
  bool wrong;
  // Where its outputs reached the host: their digest, and how many elements look like the huge
  // poison.
  std::uint64_t digest = 0;
  std::int64_t huge_elements = 0;
};

JudgedLaunch judged_launch(Poison poison, bool wrong, const Arrays& outputs);

// How many of the elements have the poison's very bits.
std::int64_t count_like(Poison poison, const Arrays& arrays);

// The poison of a variant's launch on the real input, by its number. Each four use all, and in
// another order, so that a fault which comes at intervals is not taken for one poison's.
constexpr Poison poison_of_launch(std::size_t number) {
  return kPoisons.at((number + number / kPoisons.size()) % kPoisons.size());
}

// Launches once more, and judges the outputs.
using Relaunch = std::function<JudgedLaunch(const LaunchOptions&)>;

// What to put before the reason; may be empty. `launches` ends with the wrong one, and gains those
// made here. The trial is of no further use.
std::string diagnose(Trial& trial, const RegisteredVariant& variant,
                     std::vector<JudgedLaunch>& launches,
                     const std::function<std::string()>& find_stray, const Relaunch& relaunch);

// What to put after the reason, once they have been diagnosed, if the poison shows in the outputs.
// One launch cannot tell, since arithmetic makes the same NaNs as a poison does.
std::string trace_of_poison(std::span<const JudgedLaunch> launches);

// For a launch behind the gate that is not timed. Its time-out is enough to enqueue any launch that
// fits behind a gate, and little to lose on one that does not.
constexpr LaunchOptions kGatedCheck{.gate_timeout_s = 0.01, .wait_for_strays = true};

}  // namespace assay
