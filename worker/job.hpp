// What the parent asks of a worker.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "bench/sampling.hpp"
#include "validate/assignment.hpp"

namespace assay {

// After each, the answers that it gets.
enum class Task : std::uint8_t {
  // These leave the GPU alone.
  kSurvey,   // GpuSurvey
  kDeclare,  // ProblemInfo, with its arrays
  kPlan,     // a PlannedWorkload for each, and Notes
  kExport,   // none: the input is written as the case folder `out`
  kCheck,    // CaseResult of the case folder `input`, and Notes
  kAudit,    // a CaseResult for each generic mutant

  kDescribe,  // Context
  kMeasure,   // Context, with the ceilings
  kLoad,      // a CaseResult with the verdict of a solution that cannot be loaded
  kValidate,  // a CaseResult for each variant, as for all that follow
  kTime,
  kSimulate,  // and Steps and Printed text
  kProfile,   // one launch, for the tool around the worker
};

// The sizes to plan: a list of the problem's Suites, or one of the last three.
enum class Suite : std::uint8_t {
  kSmoke,
  kStandard,
  kFull,
  kAwkward,
  kSanitized,
  kDefaults,
  kSimulation,  // the defaults of `assay simulate`
  kMutants,     // each mutant, on the workload that is to catch it
};

struct Sizing {
  Suite suite = Suite::kStandard;
  // Otherwise a size in `settings` replaces the suite's workloads rather than modifying each.
  bool suite_was_named = false;
  std::vector<std::string> settings;  // each as --set takes it
  std::string no_gpu_reason;
  bool cpu_sizes = false;  // the smaller ones, where the problem has such
};

struct Job : Assignment {
  Task task = Task::kValidate;
  std::string device;  // the value of --device
  Sampling sampling;
  Sizing sizing;
};

}  // namespace assay
