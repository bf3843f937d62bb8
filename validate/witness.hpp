// Who is told what the engine is about to do, and so knows whom to blame for a crash or a hang.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "assay/error.hpp"
#include "assay/problem.hpp"
#include "core/prober.hpp"
#include "results/results.hpp"

namespace assay {

enum class Activity : std::uint8_t {
  kStarting,
  kMakingInput,
  kSolving,
  kPreparing,
  kLaunching,
  kSampling,  // launching, in quick succession
  kJudging,
  kProbing,
};

struct Doing {
  Activity activity = Activity::kStarting;
  std::string text;   // for people: "warming up"
  VariantId variant;  // without a name for what concerns the whole workload
  bool can_time_out = false;
  std::string attempt;  // its key in the journal, where a crash costs only a probe
};

inline Doing in_problem(const Problem& problem, Activity activity, std::string text) {
  return {activity, std::move(text), {}, problem.solve_can_time_out};
}

struct Witness {
  std::function<void(const Doing&)> begins = [](const Doing&) {};
  std::function<void(const CaseResult&)> concludes = [](const CaseResult&) {};
  // After the case that did it has concluded, or the finding is noted. It must not return.
  std::function<void()> loses_gpu = [] {
    throw MachineError("a variant has ruined the GPU's context");
  };
  std::function<void(const std::string& attempt, const Finding&)> notes = [](auto&&...) {};
};

}  // namespace assay
