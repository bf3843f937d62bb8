#include "validate/trial.hpp"

#include <algorithm>
#include <chrono>
#include <exception>
#include <thread>

#include "core/workload.hpp"
#include "kernels/nvtx.hpp"

namespace assay {
namespace {

// How long a judged launch keeps its gate closed after enqueueing. Work on a stream that is not
// joined to ours runs meanwhile, and the poison then lands on top of it.
constexpr std::chrono::microseconds kStrayWorkWait{500};

class PhaseRecorder final : public PhaseListener {
 public:
  explicit PhaseRecorder(Executor& executor) : executor_(executor) {}

  void begin(std::string_view name) override {
    const std::size_t mark = executor_.mark();
    nvtx_push(name);
    open_.push_back(spans_.size());
    spans_.push_back({std::string(name), mark, mark});
  }

  void end() noexcept override {
    nvtx_pop();
    try {
      spans_[open_.back()].end = executor_.mark();
    } catch (...) {
      failure_ = std::current_exception();
    }
    open_.pop_back();
  }

  // Phases of one name add up.
  std::vector<PhaseTime> times(const Timeline& timeline) const {
    if (failure_) std::rethrow_exception(failure_);
    std::vector<PhaseTime> phases;
    for (const Span& span : spans_) {
      auto phase = std::ranges::find(phases, span.name, &PhaseTime::name);
      if (phase == phases.end()) phase = phases.insert(phase, {span.name});
      phase->time_s += timeline.marks_s[span.end] - timeline.marks_s[span.begin];
    }
    return phases;
  }

 private:
  struct Span {
    std::string name;
    std::size_t begin;
    std::size_t end;
  };

  Executor& executor_;
  std::vector<Span> spans_;
  std::vector<std::size_t> open_;
  std::exception_ptr failure_;
};

std::int64_t launches_of(const Workload& workload) {
  return workload.problem->launches ? workload.problem->launches(workload.params) : 1;
}

}  // namespace

Trial::Trial(const RegisteredVariant& variant, Executor& executor, Workspace& workspace)
    : executor_(executor),
      id_(case_id(*workspace.workload.problem, variant.name, workspace.workload.params)),
      launches_(launches_of(workspace.workload)),
      memory_(executor, workspace) {
  const CaseRange range(id_, "setup");
  launch_ = variant.prepare(memory_);
  memory_.seal();
  executor_.finish();
}

void Trial::enqueue() {
  for (std::int64_t i = 0; i < launches_; ++i) launch_(executor_.stream());
}

void Trial::warm_up() { launch({.stage = "warmup"}); }

void Trial::load_real_input() { memory_.load_real_input(); }

Sample Trial::launch(const LaunchOptions& options) {
  // A tool runs one kernel at a time, so the host could never open the gate.
  const bool gated = options.gate_timeout_s > 0 && executor_.stream() != nullptr && !under_tool();
  if (gated) executor_.close_gate(options.gate_timeout_s);
  memory_.reset();
  if (options.cache == CacheState::kCold) executor_.flush_cache();
  if (options.cache == CacheState::kWarm) {
    {
      const CaseRange range(id_, "warmup");
      enqueue();
    }
    memory_.reset();
  }

  PhaseRecorder phases(executor_);  // NOLINT(misc-const-correctness): Phase writes to it
  std::size_t stop = 0;
  {
    // Only the variant's own kernels are inside its range.
    const CaseRange range(id_, options.stage);
    executor_.mark();
    enqueue();
    stop = executor_.mark();
  }
  if (options.keep_outputs) {
    memory_.take_snapshot();
    if (gated) std::this_thread::sleep_for(kStrayWorkWait);
  }
  const Timeline timeline = executor_.finish();
  return {timeline.marks_s[stop], phases.times(timeline), timeline.gate_timed_out};
}

Outcome Trial::outcome() {
  const CaseRange range(id_, "validation");
  return memory_.collect();
}

Arrays launch_once(const RegisteredVariant& variant, Executor& executor, Workspace& workspace) {
  try {
    Trial trial(variant, executor, workspace);
    trial.load_real_input();
    trial.launch({.keep_outputs = true});
    return trial.outcome().outputs;
  } catch (...) {
    executor.recover();
    throw;
  }
}

}  // namespace assay
