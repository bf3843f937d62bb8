#include "bench/kernel_trace.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

#include "base/format.hpp"
#include "base/text.hpp"
#include "results/stats.hpp"
#include "validate/diagnosis.hpp"

namespace assay {
namespace {

// A kernel whose grid changes with every launch would otherwise fill the results.
constexpr std::size_t kMostKernels = 100;
// Time stamps of two streams agree no better than this.
constexpr std::uint64_t kSlackNs = 500;

bool is_bracket(const ActivityRecord& record) {
  return record.name.find("assay_bracket") != std::string::npos;
}

double union_s(const std::vector<ActivityRecord>& by_start) {
  std::uint64_t busy_ns = 0;
  std::uint64_t reached_ns = 0;
  for (const ActivityRecord& record : by_start) {
    busy_ns += std::max(record.end_ns, reached_ns) - std::max(record.start_ns, reached_ns);
    reached_ns = std::max(reached_ns, record.end_ns);
  }
  return 1e-9 * static_cast<double>(busy_ns);
}

std::vector<KernelTime> kernels_in(const std::vector<ActivityRecord>& records,
                                   std::uint32_t own_stream) {
  std::vector<KernelTime> kernels;
  std::map<std::tuple<std::string, std::string, std::string, std::uint32_t>, std::size_t> rows;
  std::map<std::uint32_t, std::int64_t> streams{{own_stream, 0}};
  for (const ActivityRecord& one : records) {
    const auto [row, is_new] = rows.try_emplace({one.name, one.grid, one.block, one.stream},
                                                std::min(kernels.size(), kMostKernels));
    if (is_new && kernels.size() < kMostKernels) {
      kernels.push_back({demangled(one.name), 0, 0, one.grid, one.block, one.registers,
                         one.shared_bytes,
                         streams.try_emplace(one.stream, streams.size()).first->second});
    } else if (row->second == kernels.size()) {
      kernels.push_back({"all others"});
    }
    ++kernels[row->second].launches;
    kernels[row->second].time_s += 1e-9 * static_cast<double>(one.end_ns - one.start_ns);
  }
  return kernels;
}

}  // namespace

std::optional<KernelTrace> trace_between_brackets(std::vector<ActivityRecord> records) {
  std::vector<ActivityRecord> brackets;
  std::ranges::copy_if(records, std::back_inserter(brackets), is_bracket);
  if (brackets.size() < 2) return std::nullopt;
  std::ranges::sort(brackets, std::greater(), &ActivityRecord::call);
  const ActivityRecord& opening = brackets[1];
  const ActivityRecord& closing = brackets[0];
  std::erase_if(records, [&](const ActivityRecord& one) {
    return one.call <= opening.call || one.call >= closing.call;
  });
  std::ranges::sort(records, {},
                    [](const ActivityRecord& one) { return std::pair(one.start_ns, one.call); });

  KernelTrace trace{union_s(records), std::ssize(records), kernels_in(records, opening.stream)};
  const auto stray = std::ranges::find_if(records, [&](const ActivityRecord& one) {
    return one.stream != opening.stream &&
           (one.end_ns > closing.start_ns + kSlackNs || one.start_ns + kSlackNs < opening.end_ns);
  });
  if (stray != records.end()) {
    const std::string name = demangled(stray->name);
    trace.stray = fmt::format(
        "runs {} on another stream that is not joined to its own, outside the clock. Make each of "
        "the two streams wait for an event on the other",
        excerpt(with_replaced(name, "(anonymous namespace)::", "")));
  }
  return trace;
}

bool have_settled(const std::vector<KernelTrace>& traces) {
  constexpr double kSettledShare = 5e-4;
  constexpr std::size_t kLeast = 5;  // fewer agree by chance too often
  if (traces.size() < kLeast || std::ranges::any_of(traces, &KernelTrace::strays)) return false;
  std::vector<double> busy_s(traces.size());
  std::ranges::transform(traces, busy_s.begin(), &KernelTrace::busy_s);
  return sample_deviation(busy_s) / std::sqrt(busy_s.size()) <= kSettledShare * sample_mean(busy_s);
}

std::string find_stray_work(Trial& trial) {
  if (!why_no_activity().empty()) return "";
  LaunchOptions options = kGatedCheck;
  options.bracketed = true;
  return trace_between_brackets(record_activity([&] { trial.launch(options); }))
      .value_or(KernelTrace{})
      .stray;
}

}  // namespace assay
