#include "results/figures.hpp"

#include <algorithm>
#include <unordered_map>

#include "base/format.hpp"
#include "results/units.hpp"

namespace assay {
namespace {

// A time of zero, from a clock too coarse for the case, has no ratios.
bool has_ratios(const CaseResult& result) { return result.timed() && result.time_s > 0; }

std::optional<double> spread_of(const CaseResult& result) {
  if (result.samples_s.size() < 2) return std::nullopt;
  const Interval middle = interquartile_range(result.samples_s);
  return (middle.high - middle.low) / 2 / result.time_s;
}

std::optional<Speedup> speedup_of(const CaseResult& result, const CaseResult* baseline,
                                  std::span<const double> own_medians_s = {},
                                  std::span<const double> baseline_medians_s = {}) {
  if (baseline == nullptr || !has_ratios(result) || !has_ratios(*baseline)) return std::nullopt;
  Speedup speedup{.ratio = baseline->time_s / result.time_s};
  if (&result == baseline || result.samples_s.size() < 2 || baseline->samples_s.size() < 2) {
    return speedup;
  }
  const Interval own = time_interval(result, own_medians_s);
  const Interval base = time_interval(*baseline, baseline_medians_s);
  if (own.low > 0) speedup.interval = {base.low / own.high, base.high / own.low};
  return speedup;
}

std::optional<Limit> limit_of(const CaseResult& result, const Ceilings& ceilings) {
  struct Term {
    double amount;
    double per_s;
    Limiter limiter;
  };
  std::vector<Term> terms{{result.work.bytes, ceilings.copy_bytes_per_s, Limiter::kMemory}};
  std::map<std::string, double> peaks = peaks_by_unit(ceilings);
  for (const auto& [unit, flops] : flops_by_unit(result.work))
    terms.push_back({flops, peaks[unit], Limiter::kArithmetic});
  std::optional<Limit> limit;
  bool partial = false;
  for (const Term& term : terms) {
    if (term.amount <= 0) continue;
    partial |= term.per_s <= 0;
    if (term.per_s <= 0) continue;
    const double time_s = term.amount / term.per_s;
    if (!limit || time_s > limit->time_s) limit = {time_s, time_s / result.time_s, term.limiter};
  }
  if (limit) limit->partial = partial;
  // A CPU's caches, its matrix units and its neighbours can all put it past what a short test saw.
  return limit && !result.on_gpu && limit->share > 1 ? std::nullopt : limit;
}

std::optional<double> time_per_count(const CaseResult& result) {
  const auto found = result.counts.find(result.work.per);
  if (found == result.counts.end() || found->second <= 0) return std::nullopt;
  return result.time_s / static_cast<double>(found->second);
}

}  // namespace

// Each part follows its length, so that no name or value can pass for a separator.
std::string workload_identity(const CaseResult& result) {
  std::string identity;
  const auto add = [&](const std::string& part) {
    identity += fmt::format("{}:{}", part.size(), part);
  };
  add(result.problem);
  add(result.input_digest);
  for (const auto& [name, value] : result.params) {
    add(name);
    add(format_value(value));
  }
  return identity;
}

std::vector<std::vector<std::size_t>> workload_positions(std::span<const CaseResult> cases) {
  std::vector<std::vector<std::size_t>> groups;
  std::unordered_map<std::string, std::size_t> group_of;
  for (std::size_t i = 0; i < cases.size(); ++i) {
    const auto [entry, is_new] = group_of.try_emplace(workload_identity(cases[i]), groups.size());
    if (is_new) groups.emplace_back();
    groups[entry->second].push_back(i);
  }
  return groups;
}

std::string_view limiter_name(Limiter limiter) {
  return limiter == Limiter::kMemory ? "memory" : "arithmetic";
}

Figures case_figures(const Context& context, const CaseResult& result, const CaseResult* baseline) {
  Figures figures;
  if (!has_ratios(result)) return figures;
  const Ceilings& ceilings = result.on_gpu ? context.gpu_ceilings : context.cpu_ceilings;
  figures.spread = spread_of(result);
  for (const Items& items : result.work.items) {
    figures.rates.push_back({items.unit, items.count / result.time_s});
  }
  figures.speedup = speedup_of(result, baseline);
  figures.limit = limit_of(result, ceilings);
  if (result.bytes_moved && ceilings.copy_bytes_per_s > 0) {
    figures.bandwidth_share = *result.bytes_moved / result.time_s / ceilings.copy_bytes_per_s;
  }
  figures.time_per_count_s = time_per_count(result);
  figures.cached =
      result.working_set_bytes > 0 && result.working_set_bytes < 2 * ceilings.cache_bytes;
  return figures;
}

std::vector<Figures> all_figures(const Context& context, std::span<const CaseResult> cases) {
  return all_figures(context, cases, {});
}

std::vector<Figures> all_figures(const Context& context, std::span<const CaseResult> cases,
                                 std::span<const std::vector<double>> medians_s) {
  const auto medians_of = [&](std::size_t i) {
    return i < medians_s.size() ? std::span(medians_s[i]) : std::span<const double>();
  };
  std::vector<Figures> figures(cases.size());
  for (const auto& positions : workload_positions(cases)) {
    std::unordered_map<std::string_view, std::size_t> timed;
    for (const std::size_t i : positions) {
      if (cases[i].timed()) timed.try_emplace(cases[i].variant, i);
    }
    for (const std::size_t i : positions) {
      figures[i] = case_figures(context, cases[i], nullptr);
      if (const auto base = timed.find(cases[i].baseline); base != timed.end()) {
        figures[i].speedup =
            speedup_of(cases[i], &cases[base->second], medians_of(i), medians_of(base->second));
      }
    }
  }
  return figures;
}

Interval time_interval(const CaseResult& result, std::span<const double> medians_s) {
  const Interval pooled = median_interval(result.samples_s);
  if (medians_s.size() < 2) return pooled;
  const Interval between = median_interval({medians_s.begin(), medians_s.end()});
  return {std::min(pooled.low, between.low), std::max(pooled.high, between.high)};
}

const CaseResult* fastest(std::span<const CaseResult> cases) {
  const CaseResult* best = nullptr;
  for (const CaseResult& result : cases) {
    if (result.timed() && (best == nullptr || result.time_s < best->time_s)) best = &result;
  }
  return best;
}

}  // namespace assay
