#include "validate/trial.hpp"

#include <algorithm>
#include <chrono>
#include <exception>
#include <thread>

#include "base/format.hpp"
#include "base/stopwatch.hpp"
#include "core/phase_listener.hpp"
#include "core/workload.hpp"
#include "device/nvtx.hpp"

namespace assay {
namespace {

constexpr std::chrono::microseconds kStrayWorkWait{500};

// While one exists, the variant's settings are in force.
class Turn {
 public:
  Turn(Tenancy& tenancy, Executor& executor) : tenancy_(tenancy), executor_(executor) {
    tenancy_.enter();
  }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn() {
    if (std::uncaught_exceptions() > 0) executor_.recover();  // the gate may still be closed
    tenancy_.leave();
  }

 private:
  Tenancy& tenancy_;
  Executor& executor_;
};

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

Trial::Trial(const RegisteredVariant& variant, Executor& executor, Workspace& workspace,
             Placement placement)
    : executor_(executor),
      id_(case_id(*workspace.workload.problem, variant.id().shown(), workspace.workload.params)),
      launches_(launches_of(workspace.workload)),
      memory_(executor, workspace, std::move(placement)),
      tenancy_(executor.make_tenancy(variant.default_stream)) {
  const CaseRange range(id_, "setup");
  {
    const Turn turn(*tenancy_, executor_);
    launch_ = variant.prepare(memory_);
    executor_.finish();
  }
  if (!variant.is_python) {
    memory_.let_destroy(variant.destroys, [](const std::string& input) {
      return fmt::format(". If it may, add to the variant: .destroys = {{\"{}\"}}", input);
    });
  }
  memory_.seal();
}

Trial::~Trial() {
  launch_ = nullptr;
  tenancy_->leave();  // releasing its resources may change settings too
}

// The poison is always the same, so that a steady variant always gives the same digest.
Sample Trial::launch_on_decoy() {
  return launch({.stage = "warmup", .contents = {Input::kDecoy, Poison::kOnes, guards_}});
}

Sample Trial::launch(const LaunchOptions& options) {
  guards_ = options.contents.guards;
  memory_.choose(options.contents);
  Sample sample = run(options);
  sample.digest = memory_.inspect();
  return sample;
}

Sample Trial::run(const LaunchOptions& options) {
  const Turn turn(*tenancy_, executor_);
  // A tool runs one kernel at a time, so the host could never open the gate.
  const bool gated = options.gate_timeout_s > 0 && executor_.stream() != nullptr && !under_tool();
  // A lead-in may wait for the device, which it could not do behind the gate.
  if (memory_.has_lead_in()) memory_.reset();
  if (gated) executor_.close_gate(options.gate_timeout_s);
  if (!memory_.has_lead_in()) memory_.reset();
  if (options.cache == CacheState::kCold) executor_.flush_cache();
  if (options.cache == CacheState::kWarm) memory_.touch_inputs();

  PhaseRecorder phases(executor_);  // NOLINT(misc-const-correctness): Phase writes to it
  std::size_t stop = 0;
  double host_s = 0;
  if (options.bracketed) executor_.bracket();
  tenancy_->lend_stream();
  {
    // Only the variant's own kernels are inside its range.
    const CaseRange range(id_, options.stage);
    Stream stream = executor_.stream();
    executor_.mark();
    // On the host, reading another clock would be part of the time.
    const auto calling = stream != nullptr ? std::optional(Stopwatch()) : std::nullopt;
    for (std::int64_t i = 0; i < launches_; ++i) launch_(stream);
    if (calling) host_s = calling->seconds();
    stop = executor_.mark();
  }
  tenancy_->take_stream();
  if (options.bracketed) executor_.bracket();
  memory_.take_snapshot();
  if (!under_tool()) memory_.demote();
  if (gated && options.wait_for_strays) std::this_thread::sleep_for(kStrayWorkWait);
  const Timeline timeline = executor_.finish();
  return {timeline.marks_s[stop], phases.times(timeline), timeline.gate_timed_out, 0, host_s};
}

Outcome Trial::outcome() {
  const CaseRange range(id_, "validation");
  return memory_.collect();
}

Arrays launch_once(const RegisteredVariant& variant, Executor& executor, Workspace& workspace) {
  try {
    Trial trial(variant, executor, workspace);
    trial.launch({});
    return trial.outcome().outputs;
  } catch (...) {
    executor.recover();
    throw;
  }
}

}  // namespace assay
