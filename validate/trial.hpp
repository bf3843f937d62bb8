// One variant on one workload, prepared and ready to be launched any number of times.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/registry.hpp"
#include "results/results.hpp"
#include "validate/bound_memory.hpp"

namespace assay {

enum class CacheState : std::uint8_t { kAny, kCold, kWarm };

struct LaunchOptions {
  const char* stage = "validation";  // its NVTX range
  CacheState cache = CacheState::kAny;
  double gate_timeout_s = 0;  // 0 for no gate
  // Keeps the gate closed for a moment, in which work on a stream that is not joined to ours runs.
  // The poison then lands on top of it.
  bool wait_for_strays = false;
  Contents contents;
  bool bracketed = false;  // for a kernel trace
};

struct Sample {
  double time_s = 0;
  std::vector<PhaseTime> phases;
  bool gate_timed_out = false;
  std::uint64_t digest = 0;  // of the outputs
  double host_s = 0;         // that the call took to return
};

class Trial {
 public:
  // Binds the variant's memory and lets it prepare, on the decoy.
  Trial(const RegisteredVariant& variant, Executor& executor, Workspace& workspace,
        Placement placement = {});
  Trial(const Trial&) = delete;
  Trial& operator=(const Trial&) = delete;
  ~Trial();

  // One launch on the decoy. The first loads the kernels.
  Sample launch_on_decoy();
  // Throws Misbehaviour for a damaged guard zone or a changed input.
  Sample launch(const LaunchOptions& options);
  // Of the last launch. Call it before another trial of the workspace launches.
  Outcome outcome();
  // From now on it is given the default stream, as if it had asked for that.
  void move_to_default_stream() { tenancy_ = executor_.make_tenancy(true); }

  const BoundMemory& memory() const { return memory_; }
  bool returns_outputs() const { return memory_.returns_outputs(); }
  double allocated_bytes() const { return memory_.allocated_bytes(); }

 private:
  Sample run(const LaunchOptions& options);

  Executor& executor_;
  std::string id_;
  std::int64_t launches_;
  Poison guards_ = Poison::kOnes;
  BoundMemory memory_;
  std::unique_ptr<Tenancy> tenancy_;
  Launch launch_;  // after memory_, so that it is destroyed first
};

// The outputs of one launch on the real input, unjudged. A failure drains the executor.
Arrays launch_once(const RegisteredVariant& variant, Executor& executor, Workspace& workspace);

}  // namespace assay
