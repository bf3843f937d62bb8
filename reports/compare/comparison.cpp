#include "reports/compare/comparison.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <unordered_map>

#include "assay/error.hpp"
#include "base/format.hpp"
#include "base/text.hpp"
#include "reports/compare/evidence.hpp"
#include "reports/compare/explanation.hpp"
#include "reports/compare/selection.hpp"
#include "reports/standings.hpp"
#include "results/reference_change.hpp"
#include "results/stats.hpp"

namespace assay {
namespace {

// Smaller differences say more about assay's clock than about the code. Between processes its floor
// moves. Within one it does not, but it ticks only every 32 ns.
constexpr double kLeastDifferenceS = 1e-6;
constexpr double kLeastPairedDifferenceS = 1e-7;
constexpr double kLeastKernelDifferenceS = 7e-7;

// Two processes of equal code rarely differ by more than these.
constexpr double kHostNoise = 0.6;  // where the host's speed is part of the time
constexpr double kGatedNoise = 0.2;
constexpr double kKernelNoise = 0.05;

bool has_status(const Measurement& side, Status status) {
  return side.result != nullptr && side.result->verdict.status == status;
}

bool has_failed(const Measurement& side) {
  return side.result != nullptr && is_failure(side.result->verdict.status);
}

std::string status_and_reason(const CaseResult& result) {
  const std::string status(status_name(result.verdict.status));
  return result.verdict.reason.empty() ? status : status + ": " + result.verdict.reason;
}

bool are_paired(const Context& before, const Context& after) {
  const auto pairing = [](const Context& context) {
    return context.details.contains(kPairingDetail) ? context.details.at(kPairingDetail) : "";
  };
  return !pairing(before).empty() && pairing(before) == pairing(after);
}

// The gaps between launches differ from one process to the next, and kernel time does not. So it
// can settle what the times leave open, if it accounts for a whole threshold of the time.
Evidence settled_by_kernel_time(Evidence of_times, const Measurement& before,
                                const Measurement& after, Sensitivity sensitivity) {
  if (of_times.change != Change::kInconclusive || before.busy_s.empty() || after.busy_s.empty())
    return of_times;
  sensitivity.least_s =
      std::max(kLeastKernelDifferenceS, sensitivity.threshold * median(before.medians_s));
  sensitivity.unseen_noise = std::min(sensitivity.unseen_noise, kKernelNoise);
  const Change change = evidence_of_processes(before.busy_s, after.busy_s, sensitivity).change;
  if (change == (of_times.relative > 0.0 ? Change::kSlower : Change::kFaster)) {
    of_times.change = change;
    of_times.reason = "the times leave it open, but the kernel times are clear";
  }
  return of_times;
}

Evidence judge_times(const Measurement& before, const Measurement& after, const Comparison& whole,
                     const CompareOptions& options) {
  const std::vector<double>& old_samples_s = before.result->samples_s;
  const std::vector<double>& new_samples_s = after.result->samples_s;
  if (whole.paired && old_samples_s.size() == new_samples_s.size() &&
      before.medians_s.size() == after.medians_s.size()) {
    return evidence_of_pairs(old_samples_s, new_samples_s,
                             {whole.threshold, kLeastPairedDifferenceS});
  }
  // Google Benchmark's times are means over many iterations, and can be a nanosecond.
  const bool has_our_clock = whole.before->validated || whole.after->validated;
  const auto is_gated = [](const CaseResult& result) { return result.on_gpu && result.gated; };
  Sensitivity sensitivity{options.threshold.value_or(kDefaultThreshold),
                          has_our_clock ? kLeastDifferenceS : 0};
  // Whoever names a threshold knows their machine.
  if (!options.threshold) {
    const bool gated = whole.validated() && is_gated(*before.result) && is_gated(*after.result);
    sensitivity.unseen_noise = gated ? kGatedNoise : kHostNoise;
  }
  Evidence evidence = settled_by_kernel_time(evidence_of_cases(before, after, sensitivity), before,
                                             after, sensitivity);
  if (whole.paired) {
    evidence.reason +=
        fmt::format("{}{} and {} samples do not pair up, so medians were compared at {:g}%",
                    evidence.reason.empty() ? "" : "; ", old_samples_s.size(), new_samples_s.size(),
                    100 * sensitivity.threshold);
  }
  return evidence;
}

// The device of a CPU case is the host's processor, and the threads that it may use.
std::string host_difference(const Context& before, const Context& after) {
  if (before.cpu_threads > 0 && after.cpu_threads > 0 && before.cpu_threads != after.cpu_threads)
    return fmt::format("the number of CPU threads ({}, {})", before.cpu_threads, after.cpu_threads);
  if (before.cpu.empty() || after.cpu.empty() || before.cpu == after.cpu) return "";
  return fmt::format("the CPU ({}, {})", before.cpu, after.cpu);
}

std::string why_incomparable(const CaseResult& before, const CaseResult& after,
                             const Comparison& whole, const CompareOptions& options) {
  std::string what = conditions_difference(before, after);
  if (what.empty() && !options.across_devices && before.timed() && !before.on_gpu && !after.on_gpu)
    what = host_difference(whole.before->results.context, whole.after->results.context);
  return what.empty() ? reference_change(before, after) : "they differ in " + what;
}

std::optional<Evidence> judge_case(const Measurement& before, const Measurement& after,
                                   const Comparison& whole, const CompareOptions& options) {
  if (has_failed(after)) return Evidence{Change::kBroken, status_and_reason(*after.result)};
  if (!has_status(after, Status::kPass)) {
    if (!has_status(before, Status::kPass)) return std::nullopt;
    return Evidence{Change::kMissing,
                    after.result == nullptr ? "absent from NEW" : status_and_reason(*after.result)};
  }
  if (before.result != nullptr) {
    const std::string lost = lost_standing(before.result->probes, after.result->probes);
    if (!lost.empty()) return Evidence{Change::kBroken, lost};
  }
  // Before `fixed`, or an easier standard would pass for a mended kernel. Google Benchmark's files
  // record no conditions.
  const bool was_run = before.result != nullptr && (!has_status(before, Status::kSkipped) ||
                                                    !before.result->reference.differs.empty());
  if (was_run && whole.validated()) {
    const std::string why = why_incomparable(*before.result, *after.result, whole, options);
    if (!why.empty()) return Evidence{Change::kIncomparable, why};
  }
  if (has_failed(before))
    return Evidence{Change::kFixed, "was " + status_and_reason(*before.result)};
  if (before.result == nullptr &&
      std::ranges::count(whole.before->results.context.pending, after.result->id) > 0)
    return Evidence{Change::kIncomparable, "OLD was interrupted before it"};
  if (before.medians_s.empty()) {
    return after.medians_s.empty() ? std::nullopt : std::optional(Evidence{Change::kNew});
  }
  if (after.medians_s.empty()) return Evidence{Change::kMissing, "not timed in NEW"};
  Evidence evidence = judge_times(before, after, whole, options);
  if (before.time_s() == 0.0 ||
      !std::isfinite(evidence.relative.value_or(0))) {  // no ratio to show
    evidence.relative.reset();
    evidence.bounds.reset();
  }
  return evidence;
}

std::optional<double> kernel_time_change(const ComparedCase& one) {
  const auto old_s = one.before.kernel_time_s();
  const auto new_s = one.after.kernel_time_s();
  if (!one.relative || !old_s || !new_s || *old_s <= 0) return std::nullopt;
  return *new_s / *old_s - 1;
}

std::vector<ComparedCase> matched_cases(const Series& before, const Series& after,
                                        const std::vector<std::string>& selectors) {
  Selection selection(selectors);
  std::vector<ComparedCase> pairs;
  std::unordered_map<std::string_view, std::size_t> pair_of;
  const auto add = [&](const Series& series, Measurement ComparedCase::*side) {
    for (std::size_t i = 0; i < series.results.cases.size(); ++i) {
      const CaseResult& result = series.results.cases[i];
      if (!selection.takes(result)) continue;
      const auto [entry, is_new] = pair_of.try_emplace(result.id, pairs.size());
      if (is_new) pairs.emplace_back().id = result.id;
      pairs[entry->second].*side = {&result, series.medians_s.at(i), series.busy_s.at(i)};
    }
  };
  add(before, &ComparedCase::before);
  add(after, &ComparedCase::after);
  selection.require_all_used();
  return pairs;
}

}  // namespace

std::string_view change_name(Change change) {
  constexpr std::array kNames{"broken", "slower", "missing", "incomparable", "inconclusive",
                              "faster", "fixed",  "new",     "same"};
  return kNames.at(static_cast<std::size_t>(change));
}

std::optional<double> Measurement::time_s() const {
  return medians_s.empty() ? std::nullopt : std::optional(median(medians_s));
}

std::optional<double> Measurement::kernel_time_s() const {
  return busy_s.empty() ? std::nullopt : std::optional(median(busy_s));
}

bool Comparison::compared_nothing() const {
  return std::ranges::all_of(cases,
                             [](const ComparedCase& one) { return one.change == Change::kNew; });
}

bool Comparison::passes() const {
  return !compared_nothing() && before->missing_shards.empty() && after->missing_shards.empty() &&
         after->results.context.complete && !before->mixed && !after->mixed &&
         std::ranges::none_of(cases, fails_gate, &ComparedCase::change);
}

Comparison compare_series(const Series& before, const Series& after,
                          const CompareOptions& options) {
  const std::string& old_device = before.results.context.device;
  const std::string& new_device = after.results.context.device;
  if (!options.across_devices && !old_device.empty() && !new_device.empty() &&
      old_device != new_device) {
    throw InputError(
        fmt::format("OLD ran on '{}' and NEW on '{}'. Pass --across-devices to compare them",
                    old_device, new_device));
  }
  const bool paired = are_paired(before.results.context, after.results.context);
  Comparison comparison{
      &before, &after,
      options.threshold.value_or(paired ? kDefaultPairedThreshold : kDefaultThreshold), paired};
  std::map<Change, std::vector<ComparedCase>> by_change;
  for (ComparedCase& one : matched_cases(before, after, options.selectors)) {
    if (const auto evidence = judge_case(one.before, one.after, comparison, options)) {
      static_cast<Evidence&>(one) = *evidence;
      one.kernel_relative = kernel_time_change(one);
      if (comparison.validated() && has_status(one.before, Status::kPass) &&
          has_status(one.after, Status::kPass)) {
        explain(one);
      }
      by_change[one.change].push_back(std::move(one));
    } else {
      ++comparison.left_out;
    }
  }
  for (auto& group : by_change)
    std::ranges::move(group.second, std::back_inserter(comparison.cases));
  return comparison;
}

double parse_threshold(std::string_view text) {
  const bool is_percent = text.ends_with('%');
  const std::string number(trim(text.substr(0, text.size() - (is_percent ? 1 : 0))));
  double value = -1;
  const char* end = number.data() + number.size();
  const bool is_number =
      std::from_chars(number.data(), end, value).ptr == end && std::isfinite(value);
  // A bare 3 could mean 3% or 300%.
  if (!is_number || value < 0 || (!is_percent && value >= 1)) {
    throw InputError(
        fmt::format("--threshold must be a percentage such as 3%, or a fraction below 1, not '{}'",
                    excerpt(text)));
  }
  return is_percent ? value / 100 : value;
}

}  // namespace assay
