// The second clock: for how long a launch kept the GPU busy, and with which kernels.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "bench/activity.hpp"
#include "validate/trial.hpp"

namespace assay {

struct KernelTrace {
  double busy_s = 0;  // the union of the intervals
  std::int64_t launches = 0;
  std::vector<KernelTime> kernels;  // in the order of their first launches
  // Why the launch is wrong, if work on another stream ran outside the clock.
  std::string stray;

  bool strays() const { return !stray.empty(); }
};

// Of what was enqueued between the last two of the executor's brackets; none if they are not there.
std::optional<KernelTrace> trace_between_brackets(std::vector<ActivityRecord> records);

// Whether the standard error of their kernel times is under 0.05%, so that more would add little.
// Never once one has stray work, since a majority decides that.
bool have_settled(const std::vector<KernelTrace>& traces);

// KernelTrace::stray, from one more launch of a variant that is wrong already.
std::string find_stray_work(Trial& trial);

}  // namespace assay
