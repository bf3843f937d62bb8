#include "reports/wording.hpp"

#include <algorithm>

#include "assay/dtype.hpp"
#include "base/format.hpp"
#include "base/text.hpp"
#include "results/units.hpp"

namespace assay {

std::string rounded(double value) {
  if (value >= 1e6 || (value > 0 && value < 1e-4)) return fmt::format("{:.1e}", value);
  int decimals = 0;
  for (const double below : {99.95, 9.995, 0.0995, 0.00995, 0.000995}) {
    if (value > 0 && value < below) ++decimals;
  }
  return fmt::format("{:.{}f}", value, decimals);
}

std::string percent(double share) {
  if (share > 0 && share < 0.0005) return "<0.1%";
  return fmt::format("{:.{}f}%", 100 * share, share < 0.0995 ? 1 : 0);
}

std::string limit_text(const Limit& limit) {
  return (limit.partial ? ">" : "") + percent(limit.share) +
         (limit.set_by == Limiter::kMemory ? " mem" : " ops");
}

std::string ceilings_text(const Ceilings& ceilings) {
  std::vector<std::string> parts;
  const auto add = [&](double value, std::string_view name, const std::string& text) {
    if (value > 0) parts.push_back(fmt::format("{} {}", name, text));
  };
  add(ceilings.copy_bytes_per_s, "copy", format_bytes(ceilings.copy_bytes_per_s) + "/s");
  for (const auto& [unit, per_s] : peaks_by_unit(ceilings))
    add(per_s, unit_title(unit), format_quantity(per_s, "FLOP/s"));
  add(ceilings.cache_bytes, "cache", format_bytes(ceilings.cache_bytes));
  add(ceilings.timer_floor_s, "timer floor", format_seconds(ceilings.timer_floor_s));
  return join(parts, ", ");
}

std::int64_t count_of(std::span<const CaseResult> cases, Status status) {
  return std::ranges::count(cases, status, [](const CaseResult& c) { return c.verdict.status; });
}

std::string counts_text(std::span<const CaseResult> cases) {
  std::vector<std::string> parts;
  for (const Status status : kStatuses) {
    const std::int64_t count = count_of(cases, status);
    if (count == 0 && status != Status::kPass) continue;
    std::string_view word = status_name(status);
    if (status == Status::kPass) word = "passed";
    if (status == Status::kTimeout) word = "timed out";
    parts.push_back(fmt::format("{} {}", count, word));
  }
  return counted(std::ssize(cases), "case") + ": " + join(parts, ", ");
}

std::string workload_name(const CaseResult& result) {
  std::vector<std::string> parts;
  const std::string prefix = fmt::format("{}/{}/", result.problem, result.variant);
  if (result.id.starts_with(prefix)) parts = split(result.id.substr(prefix.size()), '/');
  if (!result.input.empty()) parts.push_back("from " + result.input);
  return join(parts, " ");
}

std::string workload_title(const CaseResult& result) {
  const std::string name = workload_name(result);
  return name.empty() ? result.problem : result.problem + " " + name;
}

std::string element_types(const CaseResult& result) {
  std::vector<std::string> types;
  for (const auto& [name, value] : result.params) {
    std::string type = format_value(value);
    if (dtype_named(type) && std::ranges::count(types, type) == 0) types.push_back(std::move(type));
  }
  return join(types, ", ");
}

}  // namespace assay
