// Who is told what the engine is about to do, and so knows whom to blame for a crash or a hang.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "assay/error.hpp"
#include "assay/problem.hpp"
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
};

struct Doing {
  Activity activity = Activity::kStarting;
  std::string text;   // for people: "warming up"
  VariantId variant;  // without a name for what concerns the whole workload
  bool can_time_out = false;
};

inline Doing in_problem(const Problem& problem, Activity activity, std::string text) {
  return {activity, std::move(text), {}, problem.solve_can_time_out};
}

struct Witness {
  std::function<void(const Doing&)> begins = [](const Doing&) {};
  std::function<void(const CaseResult&)> concludes = [](const CaseResult&) {};
  // After the case that did it has concluded. It must not return.
  std::function<void()> loses_gpu = [] {
    throw MachineError("a variant has ruined the GPU's context");
  };
};

}  // namespace assay
