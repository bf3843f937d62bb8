#include "reports/counters.hpp"

#include <map>

#include "base/format.hpp"
#include "base/text.hpp"
#include "reports/columns.hpp"
#include "reports/wording.hpp"

namespace assay {

std::vector<std::pair<std::string, std::string>> counter_texts(const Counters& counters) {
  const auto shown = [](const std::optional<double>& value, std::string (*format)(double)) {
    return value ? format(*value) : "";
  };
  const auto count = [](double value) {
    return value < 1000 ? fmt::format("{:.0f}", value) : format_quantity(value, "");
  };
  std::string over_model;
  if (counters.dram_bytes && counters.model_bytes && *counters.model_bytes > 0) {
    over_model = rounded(*counters.dram_bytes / *counters.model_bytes) + "×";
  }
  return {
      {"kernels replayed", fmt::format("{}{}", counters.capped ? "first " : "", counters.kernels)},
      {"DRAM bytes", shown(counters.dram_bytes, format_bytes)},
      {"over the model's", over_model},
      {"DRAM throughput", shown(counters.dram_share, percent)},
      {"issue slots used", shown(counters.issue_share, percent)},
      {"tensor pipe", shown(counters.tensor_share, percent)},
      {"L1 hit rate", shown(counters.l1_hit_share, percent)},
      {"L2 hit rate", shown(counters.l2_hit_share, percent)},
      {"sectors per request", shown(counters.sectors_per_request, rounded)},
      {"bank conflicts", shown(counters.bank_conflicts, count)},
      {"occupancy", shown(counters.occupancy, percent)},
      {"registers", shown(counters.registers, count)},
      {"spills", shown(counters.spill_bytes, format_bytes)},
      {"top stall", counters.top_stall}};
}

std::string terminal_counters(std::span<const CaseResult> cases, TerminalStyle style) {
  std::vector<Column> columns{{"counter", Align::kLeft}};
  std::string limiters;
  std::map<std::string, std::vector<std::string>> variants_by_cache_note;
  bool capped = false;
  for (const CaseResult& result : cases) {
    if (!result.counters) continue;
    const Counters& counters = *result.counters;
    columns.push_back({result.variant});
    for (const auto& [name, value] : counter_texts(counters)) {
      if (columns.size() == 2) columns.front().cells.push_back({name});
      columns.back().cells.push_back({value});
    }
    limiters += wrapped(result.variant + " is limited by " + counters.limiter, 2, 4);
    if (!counters.cache_note.empty())
      variants_by_cache_note[counters.cache_note].push_back(result.variant);
    capped |= counters.capped;
  }
  if (columns.size() == 1) return "";
  for (const auto& [note, variants] : variants_by_cache_note)
    limiters += wrapped(fmt::format("caches ({}): {}", join(variants, ", "), note), 2, 4);
  if (capped) {
    limiters += wrapped(
        "\"first N\": the sums cover only those kernels, and the model is scaled to their share of "
        "the launches. --kernels replays more.",
        2, 2);
  }
  return "\n" + inked(printable(workload_title(cases[0])), Ink::kBold, style.colour) + "\n" +
         aligned_columns(std::move(columns), style.colour) + limiters;
}

}  // namespace assay
