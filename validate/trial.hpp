// One variant on one workload, prepared and ready to be launched any number of times.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/registry.hpp"
#include "core/results/results.hpp"
#include "validate/bound_memory.hpp"

namespace assay {

enum class CacheState : std::uint8_t { kAny, kCold, kWarm };

struct LaunchOptions {
  const char* stage = "validation";  // its NVTX range
  CacheState cache = CacheState::kAny;
  double gate_timeout_s = 0;  // 0 for no gate
  bool keep_outputs = false;  // for outcome()
};

struct Sample {
  double time_s = 0;
  std::vector<PhaseTime> phases;
  bool gate_timed_out = false;
};

class Trial {
 public:
  // Binds the variant's memory and lets it prepare, on the decoy.
  Trial(const RegisteredVariant& variant, Executor& executor, Workspace& workspace);

  // One launch on the decoy, which loads the kernels.
  void warm_up();
  // The launches that follow see the real input.
  void load_real_input();
  Sample launch(const LaunchOptions& options);
  // Of the last launch that kept its outputs. Call it before another trial of the workspace keeps
  // its own. Throws Misbehaviour.
  Outcome outcome();

  double allocated_bytes() const { return memory_.allocated_bytes(); }

 private:
  void enqueue();

  Executor& executor_;
  std::string id_;
  std::int64_t launches_;
  BoundMemory memory_;
  Launch launch_;  // after memory_, so that it is destroyed first
};

// The outputs of one launch on the real input, unjudged. A failure drains the executor.
Arrays launch_once(const RegisteredVariant& variant, Executor& executor, Workspace& workspace);

}  // namespace assay
