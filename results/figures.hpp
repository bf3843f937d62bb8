// What every report derives from the measurements, so that all of them agree.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "results/results.hpp"
#include "results/stats.hpp"

namespace assay {

// Equal for cases of one workload: those with the same problem, parameters and input digest.
std::string workload_identity(const CaseResult& result);
// The positions of each workload's cases, in order of first appearance.
std::vector<std::vector<std::size_t>> workload_positions(std::span<const CaseResult> cases);

struct Rate {
  std::string unit;  // as in Items: "cell-steps"
  double per_s = 0;
};

struct Speedup {
  double ratio = 0;  // the baseline's median over this case's
  // From the far ends of the two medians' intervals. None for the baseline itself, or where a side
  // has a single sample.
  std::optional<Interval> interval;
};

enum class Limiter : std::uint8_t { kMemory, kArithmetic };

std::string_view limiter_name(Limiter limiter);  // "memory", "arithmetic"

struct Limit {
  double time_s = 0;  // the problem's least work at the ceilings of the case's own side
  double share = 0;   // that over the case's time; never clamped
  Limiter set_by = Limiter::kMemory;
  bool partial = false;  // a ceiling that it needs was not measured, so the share may be higher
};

// Each is absent where the case is not timed, or lacks what it is made from.
struct Figures {
  std::optional<double> spread;  // half the interquartile range over the median
  std::vector<Rate> rates;       // one for each of Work::items
  std::optional<Speedup> speedup;
  std::optional<Limit> limit;
  std::optional<double> bandwidth_share;   // bytes_moved a second over the copy ceiling
  std::optional<double> time_per_count_s;  // the time over the count that Work::per names
  bool cached = false;                     // the working set is under twice the cache
};

// `baseline` may be null.
Figures case_figures(const Context& context, const CaseResult& result, const CaseResult* baseline);

// One for each case, measured against the first timed case of its baseline in its own workload.
std::vector<Figures> all_figures(const Context& context, std::span<const CaseResult> cases);
// The same for merged repeats, given each case's medians as in Series::medians_s.
std::vector<Figures> all_figures(const Context& context, std::span<const CaseResult> cases,
                                 std::span<const std::vector<double>> medians_s);

// The 95% interval of a timed case's median. Samples of one process agree far better than two
// processes do, so with several this is the interval of their medians, and never narrower than that
// of the pooled samples.
Interval time_interval(const CaseResult& result, std::span<const double> medians_s);

// The timed case with the least time; null if none is timed.
const CaseResult* fastest(std::span<const CaseResult> cases);

}  // namespace assay
