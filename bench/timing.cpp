#include "bench/timing.hpp"

#include <algorithm>
#include <deque>
#include <exception>
#include <map>
#include <optional>

#include "base/stopwatch.hpp"
#include "bench/interleave.hpp"
#include "bench/kernel_trace.hpp"
#include "bench/more_pairs.hpp"
#include "bench/work_model.hpp"
#include "device/nvtx.hpp"
#include "results/stats.hpp"

namespace assay {
namespace {

constexpr int kSlowSamples = 3;
constexpr int kMinSamples = 5;
constexpr int kMaxSamples = 200;
constexpr int kLeastPairs = 12;  // fewer could not show a difference, however large
// Ten times what the host needs to fill the launch queue.
constexpr double kGateTimeoutS = 0.05;
constexpr double kMonitorEveryS = 0.02;

constexpr double kSlowS = 0.1;
// The kernel time of a launch this long needs no second look.
constexpr double kSteadyS = 0.01;
// Without the decoy before it, a launch that takes less of the usual time may have kept its answer.
constexpr double kSuspectShare = 0.8;

LaunchOptions sampling_options(const Sampling& sampling) {
  return {.stage = "warmup",
          .cache = sampling.warm ? CacheState::kWarm : CacheState::kCold,
          .gate_timeout_s = under_tool() ? 0 : kGateTimeoutS};
}

// One candidate while it is timed.
class Timer {
 public:
  Timer(Examination& examination, Candidate& candidate, const Sampling& sampling,
        const GpuMonitor* monitor)
      : examination_(examination),
        candidate_(candidate),
        monitor_(candidate.result.on_gpu ? monitor : nullptr),
        options_(sampling_options(sampling)),
        can_outvote_first_(sampling.samples == 0 || sampling.samples >= kSlowSamples) {}

  // Finds out whether the gate can be used, and returns the wall time of one sample.
  double pilot() {
    // A slow variant cannot spare a launch, so its first serves as the pilot and as a sample. One
    // that was only slow once may have been compiling.
    const double first_s = candidate_.launch_wall_s;
    slow_ = first_s > kSlowS && candidate_.warm_up_wall_s < 2 * first_s &&
            first_s < 2 * candidate_.warm_up_wall_s;
    if (slow_) {
      if (candidate_.first.gate_timed_out) options_.gate_timeout_s = 0;
      return 2 * first_s;
    }
    // Twice in all, since a busy host can miss the gate once.
    for (bool missed = candidate_.first.gate_timed_out;; missed = true) {
      // As before a sample, whose inputs are then restored behind the gate and fill the queue too.
      if (missed)
        examination_.distract(candidate_, Activity::kLaunching, "running its pilot launch");
      const Stopwatch clock;
      const bool timed_out =
          examination_.check(candidate_, Activity::kLaunching, "running its pilot launch", options_)
              .gate_timed_out;
      if (timed_out && !missed) continue;
      if (timed_out) options_.gate_timeout_s = 0;
      // The launch with its judging, and as much on the decoy.
      return 2 * (clock.seconds() - (timed_out ? kGateTimeoutS : 0));
    }
  }

  double take(bool is_last) {
    options_.stage = "timed";
    Sample sample = candidate_.first;
    if (!slow_ || !can_outvote_first_ || !samples_s_.empty()) {
      sample = launch(is_last);
      late_gates_ += sample.gate_timed_out ? 1 : 0;
    }
    if (monitor_ != nullptr && (is_last || since_monitored_.seconds() > kMonitorEveryS)) {
      throttle_reasons_ |= monitor_->throttle_reasons().value_or(0);
      since_monitored_ = {};
    }
    for (const PhaseTime& phase : sample.phases) {
      auto known = std::ranges::find(phases_, phase.name, &PhaseSamples::name);
      if (known == phases_.end()) known = phases_.insert(known, {phase.name});
      known->times_s.push_back(phase.time_s);
    }
    host_s_.push_back(sample.host_s);
    return samples_s_.emplace_back(sample.time_s);
  }

  // More launches, checked like the others, until their kernel time has settled. The middle one
  // stands for them.
  void trace(double budget_s) {
    constexpr std::size_t kMostTraces = 25;
    if (!candidate_.passing() || !candidate_.result.on_gpu || !why_no_activity().empty()) return;
    LaunchOptions options = options_;
    options.stage = "traced";
    options.bracketed = true;
    std::vector<KernelTrace> traces;
    std::size_t tries = 0;
    bool on_decoy = median(samples_s_) < kSteadyS;
    int least = on_decoy ? kSlowSamples : 1;
    for (const Stopwatch clock; candidate_.passing() && tries < kMostTraces; ++tries) {
      if (std::cmp_greater_equal(tries, least) &&
          (clock.seconds() > budget_s || have_settled(traces)))
        break;
      if (on_decoy) examination_.distract(candidate_, Activity::kLaunching, "being traced");
      Sample sample;
      auto one = trace_between_brackets(record_activity([&] {
        sample = examination_.check(candidate_, Activity::kLaunching, "being traced", options);
      }));
      if (!one) continue;
      const bool is_suspect = !on_decoy && sample.time_s < kSuspectShare * median(samples_s_);
      if (is_suspect) least = static_cast<int>(tries) + 1 + kSlowSamples;
      if (one->strays()) least = std::max(least, kSlowSamples);
      on_decoy |= is_suspect;
      if (!is_suspect) traces.push_back(std::move(*one));
    }
    if (!candidate_.passing()) return;
    if (traces.empty()) {
      candidate_.result.warnings.emplace_back(
          "CUPTI recorded no kernel time; another profiler may have it");
      return;
    }
    if (2 * std::ranges::count_if(traces, &KernelTrace::strays) > std::ssize(traces)) {
      candidate_.result.verdict =
          combined(candidate_.result.verdict,
                   {Status::kWrong, std::ranges::find_if(traces, &KernelTrace::strays)->stray});
      return;
    }
    std::ranges::sort(traces, {}, &KernelTrace::busy_s);
    trace_ = std::move(traces[traces.size() / 2]);
  }

  void check_further(double budget_s) {
    if (candidate_.launches.size() < kRechecks)
      examination_.recheck(candidate_, kRechecks, budget_s / 3);
  }

  // Those that count: none once it has failed.
  std::vector<double> samples_s() const {
    return candidate_.passing() ? samples_s_ : std::vector<double>();
  }

  void record() {
    if (!candidate_.passing()) return;
    CaseResult& result = candidate_.result;
    result.time_s = median(samples_s_);
    result.samples_s = samples_s_;
    result.host_s = median(host_s_);
    if (trace_) {
      result.busy_s = trace_->busy_s;
      result.launches = trace_->launches;
      result.kernels = trace_->kernels;
    }
    for (const PhaseSamples& phase : phases_)
      result.phases.push_back({phase.name, median(phase.times_s)});
    result.cache_mode = options_.cache == CacheState::kWarm ? "warm" : "cold";
    result.gated = !result.on_gpu || options_.gate_timeout_s > 0;
    result.allocated_bytes = candidate_.trial->allocated_bytes();
    result.late_gates = late_gates_;
    for (std::string& warning : throttle_warnings(throttle_reasons_))
      result.warnings.push_back(std::move(warning));
    if (monitor_ != nullptr && monitor_->other_processes() > 0) {
      result.warnings.emplace_back("other processes were on the GPU");
    }
    add_work_model(*examination_.workload().problem, *candidate_.variant,
                   candidate_.key->expected_for(result.accuracy), result);
  }

 private:
  struct PhaseSamples {
    std::string name;
    std::vector<double> times_s;
  };

  Sample launch(bool is_last) {
    examination_.distract(candidate_, Activity::kSampling, "being timed");
    return examination_.check(candidate_, Activity::kSampling, "being timed", options_, is_last);
  }

  Examination& examination_;
  Candidate& candidate_;
  const GpuMonitor* monitor_;
  LaunchOptions options_;
  bool can_outvote_first_;  // which may still have been setting up
  bool slow_ = false;
  std::vector<double> samples_s_;
  std::vector<double> host_s_;
  std::optional<KernelTrace> trace_;
  std::vector<PhaseSamples> phases_;
  std::uint64_t throttle_reasons_ = 0;
  std::int64_t late_gates_ = 0;
  Stopwatch since_monitored_;
};

// One variant, or the old and the new version of one. A pair is one benchmark, so that nothing
// comes between its halves.
struct Turn {
  std::vector<Timer*> timers;
  int count = 0;
};

void take_turns(const std::map<std::string, Turn>& turns) {
  std::exception_ptr failure;  // carried around Google Benchmark, not through it
  std::vector<Sampler> samplers;
  for (const auto& [name, turn] : turns) {
    const auto take = [order = turn.timers, &failure](bool is_last) mutable {
      try {
        double time_s = 0;
        for (Timer* one : order) time_s += failure ? 0 : one->take(is_last);
        std::ranges::reverse(order);  // each goes first in turn
        return time_s;
      } catch (...) {
        failure = std::current_exception();
        return 0.0;
      }
    };
    samplers.push_back({name, turn.count, take});
  }
  sample_interleaved(samplers);
  if (failure) std::rethrow_exception(failure);
}

}  // namespace

int samples_for(double budget_s, double sample_wall_s, Side side) {
  const double fitting = budget_s / std::max(sample_wall_s, 1e-9);
  if (fitting < (side == Side::kCpu ? kSlowSamples : 1)) return kSlowSamples;
  return static_cast<int>(std::clamp<double>(fitting, kMinSamples, kMaxSamples));
}

Candidate admit_for_timing(Examination& examination, const VariantId& variant,
                           const Sampling& sampling) {
  return examination.admit(variant, sampling_options(sampling));
}

void time_candidates(Examination& examination, std::vector<Candidate>& candidates,
                     const Sampling& sampling, const GpuMonitor* monitor) {
  std::deque<Timer> timers;
  std::map<std::string, Turn> turns;
  for (Candidate& candidate : candidates) {
    Timer& timer = timers.emplace_back(examination, candidate, sampling, monitor);
    const int fitting = samples_for(sampling.budget_s, timer.pilot(), candidate.variant->side);
    Turn& turn = turns[candidate.result.id];
    const bool is_old = candidate.result.version == Version::kOld;
    turn.timers.insert(is_old ? turn.timers.begin() : turn.timers.end(), &timer);
    if (turn.count > 0) continue;
    const int least = sampling.paired ? kLeastPairs : 0;
    turn.count = sampling.samples > 0 ? sampling.samples : std::max(fitting, least);
  }
  take_turns(turns);
  for (const Stopwatch clock; sampling.paired && sampling.samples == 0 && !turns.empty();) {
    for (auto& [name, turn] : turns) {
      turn.count = more_pairs(turn.timers.front()->samples_s(), turn.timers.back()->samples_s(),
                              sampling.threshold, clock.seconds() / sampling.budget_s);
    }
    std::erase_if(turns, [](const auto& named) { return named.second.count == 0; });
    take_turns(turns);
  }
  for (Timer& timer : timers) timer.trace(sampling.budget_s / 3);
  for (Timer& timer : timers) {
    timer.check_further(sampling.budget_s);
    timer.record();
  }
}

}  // namespace assay
