// The charts that set a problem's variants against each other.
#include <algorithm>
#include <set>

#include "base/format.hpp"
#include "base/text.hpp"
#include "reports/charts/charts.hpp"
#include "reports/charts/plot.hpp"
#include "reports/charts/sweeps.hpp"
#include "reports/wording.hpp"

namespace assay {
namespace {

// A trace for each variant and series. A variant looks the same in all of its problem's charts.
class VariantTraces {
 public:
  explicit VariantTraces(const ProblemEntries& problem) {
    for (const WorkloadEntries& workload : problem.workloads) {
      for (const Entry& entry : workload)
        number_of_.try_emplace(entry.result->variant, number_of_.size());
    }
  }

  // `aside` follows the variant's name in the legend.
  void add(const Entry& entry, PlotPoint point, const std::string& aside = "") {
    const CaseResult& result = *entry.result;
    const std::size_t number = number_of_.at(result.variant);
    Ranked& ranked = traces_[{number, entry.series}];
    ranked.time_s = result.time_s;
    ranked.trace.name = result.variant + aside;
    if (!entry.series_label.empty()) labels_[entry.series] = entry.series_label;
    ranked.trace.colour = number;
    ranked.trace.shape = entry.series_label.empty() ? number : entry.series;
    ranked.trace.dashed = entry.series % 2 == 1;
    ranked.trace.points.push_back(std::move(point));
  }

  // Of more traces than can be told apart, those that were fastest at their last point.
  void move_into(Plot& plot, bool joined) {
    constexpr std::size_t kMostTraces = 24;
    std::vector<double> times;
    times.reserve(traces_.size());
    for (const auto& entry : traces_) times.push_back(entry.second.time_s);
    std::ranges::sort(times);
    if (times.size() > kMostTraces) {
      plot.subtitle = fmt::format("the fastest {} of {}{}{}", kMostTraces, times.size(),
                                  plot.subtitle.empty() ? "" : "; ", plot.subtitle);
      times.resize(kMostTraces);
    }
    std::set<std::string> named;
    for (auto& [key, ranked] : traces_) {
      if (ranked.time_s > times.back() || plot.traces.size() == kMostTraces) continue;
      ranked.trace.joined = joined;
      if (!named.insert(ranked.trace.name).second) ranked.trace.name.clear();
      plot.traces.push_back(std::move(ranked.trace));
    }
    for (const auto& [series, label] : labels_) {
      plot.key.push_back({.name = label,
                          .colour = kGrey,
                          .shape = series,
                          .joined = joined,
                          .dashed = series % 2 == 1});
    }
  }

 private:
  struct Ranked {
    PlotTrace trace;
    double time_s = 0;
  };
  std::map<std::string, std::size_t> number_of_;
  std::map<std::size_t, std::string> labels_;  // of the series, if there are several
  std::map<std::pair<std::size_t, std::size_t>, Ranked> traces_;
};

// A linear axis shows the gaps between the best variants, but would flatten the rest of these.
bool rates_span_decades(const std::vector<PlotTrace>& traces) {
  constexpr double kWidestLinear = 300;
  std::vector<double> rates;
  for (const PlotTrace& trace : traces) {
    for (const PlotPoint& point : trace.points) rates.push_back(point.y);
  }
  return !rates.empty() && std::ranges::max(rates) > kWidestLinear * std::ranges::min(rates);
}

// With its axis of sizes, and what stays fixed as the subtitle.
Plot sweep_plot(const ProblemEntries& problem, const SizeSweep& sweep, const std::string& what) {
  constexpr std::size_t kMostSizesAsTicks = 12;
  const std::string size = sweep.param.empty() ? "working set" : sweep.param;
  const std::string largest = workload_name(*sweep.points.rbegin()->second->front().result);
  Plot plot{.title = fmt::format("{}: {} against {}", problem.name, what, size),
            .subtitle = "up to " + largest,
            .x = {size, true, sweep.param.empty() ? "B" : ""}};
  if (sweep.param.empty()) return plot;
  std::vector<std::string> fixed = split(largest, ' ');
  std::erase_if(fixed, [&](const std::string& part) { return part.starts_with(size + "="); });
  plot.subtitle = join(fixed, " ");
  if (sweep.points.size() > kMostSizesAsTicks) return plot;
  for (const auto& point : sweep.points) plot.x.ticks.push_back(point.first);
  return plot;
}

Chart rate_chart(const ProblemEntries& problem, const SizeSweep& sweep) {
  const WorkloadEntries& largest = *sweep.points.rbegin()->second;
  const std::vector<Rate>& rates =
      std::ranges::find_if(largest, &CaseResult::timed, &Entry::result)->figures.rates;
  const bool has_rate = !rates.empty();
  Plot plot = sweep_plot(problem, sweep, has_rate ? "rate" : "time");
  plot.y = has_rate ? PlotAxis{rates[0].unit + "/s", false} : PlotAxis{"time", true, "s"};
  VariantTraces traces(problem);
  for (const auto& [x, workload] : sweep.points) {
    for (const Entry& entry : *workload) {
      const CaseResult& result = *entry.result;
      if (!result.timed() || (has_rate && entry.figures.rates.empty())) continue;
      traces.add(entry, {x, has_rate ? entry.figures.rates[0].per_s : result.time_s,
                         entry.in_series(result.id) + ": " + format_seconds(result.time_s)});
    }
  }
  traces.move_into(plot, !mixes_shapes(sweep));
  if (has_rate) plot.y.logarithmic = rates_span_decades(plot.traces);
  return drawn(std::move(plot));
}

// The speed-up of a variant other than the baseline; 0 if it has none.
double drawn_speedup(const Entry& entry) {
  const std::optional<Speedup>& speedup = entry.figures.speedup;
  if (!speedup || entry.result->variant == entry.result->baseline) return 0;
  return speedup->ratio;
}

// A problem may change its baseline along a sweep, and ratios to two of them make no line.
std::vector<std::string> swept_baselines(const SizeSweep& sweep) {
  std::map<std::string, std::set<double>> sizes_of;
  for (const auto& [x, workload] : sweep.points) {
    for (const Entry& entry : *workload) {
      if (drawn_speedup(entry) > 0) sizes_of[entry.result->baseline].insert(x);
    }
  }
  std::vector<std::string> baselines;
  for (const auto& [baseline, sizes] : sizes_of) {
    if (sizes.size() > 1) baselines.push_back(baseline);
  }
  return baselines;
}

Chart speedup_chart(const ProblemEntries& problem, const SizeSweep& sweep,
                    const std::string& baseline) {
  Plot plot = sweep_plot(problem, sweep, "speed-up over " + baseline);
  plot.y = {"speed-up"};
  plot.at_one = baseline + "; above it is faster";
  VariantTraces traces(problem);
  for (const auto& [x, workload] : sweep.points) {
    for (const Entry& entry : *workload) {
      const CaseResult& result = *entry.result;
      const double speedup = drawn_speedup(entry);
      if (speedup <= 0 || result.baseline != baseline) continue;
      const bool is_of_other_class = !other_class_of_baseline(*workload, entry).empty();
      traces.add(
          entry,
          {x, speedup,
           fmt::format("{}: {}× over {}", entry.in_series(result.id), rounded(speedup), baseline)},
          is_of_other_class ? " (" + result.accuracy + ")" : "");
    }
  }
  traces.move_into(plot, !mixes_shapes(sweep));
  return drawn(std::move(plot));
}

}  // namespace

std::vector<SweepCharts> sweep_charts(const ProblemEntries& problem) {
  constexpr std::size_t kMostSweeps = 12;
  std::vector<SweepCharts> charts;
  for (const SizeSweep& sweep : size_sweeps(problem, kMostSweeps)) {
    charts.push_back({rate_chart(problem, sweep)});
    for (const std::string& baseline : swept_baselines(sweep))
      charts.back().speedups.push_back(speedup_chart(problem, sweep, baseline));
  }
  return charts;
}

Chart error_chart(const Report& report, const ProblemEntries& problem) {
  const WorkloadEntries* workload = nullptr;
  for (std::size_t s = 0; s < report.series.size() && workload == nullptr; ++s)
    workload = leading_workload(problem, s);
  if (workload == nullptr) return {};
  VariantTraces traces(problem);
  std::vector<double> errors;
  for (const Entry& entry : *workload) {
    const CaseResult& result = *entry.result;
    if (!result.timed() || !result.compared) continue;
    const double error = errors.emplace_back(result.verdict.max_abs_error);
    traces.add(entry, {result.time_s, error,
                       fmt::format("{}: {}, error {:.2g}", entry.in_series(result.variant),
                                   format_seconds(result.time_s), error),
                       entry.series == 0 ? result.variant : "", entry.is_best});
  }
  // One point, or exact answers alone, show no trade-off.
  if (errors.size() < 2 || std::ranges::max(errors) == 0) return {};
  Plot plot{
      .title = problem.name + ": error against time",
      .subtitle = workload_name(*workload->front().result),
      .x = {"time", true, "s"},
      .y = {"largest absolute error", std::ranges::max(errors) > 20 * std::ranges::min(errors)}};
  traces.move_into(plot, false);
  return drawn(std::move(plot));
}

}  // namespace assay
