// Arithmetic rate against arithmetic intensity, under the measured ceilings.
#include <algorithm>
#include <iterator>
#include <set>

#include "base/format.hpp"
#include "base/text.hpp"
#include "reports/charts/charts.hpp"
#include "reports/charts/plot.hpp"
#include "reports/charts/scale.hpp"
#include "reports/terminal_text.hpp"
#include "reports/wording.hpp"
#include "results/units.hpp"

namespace assay {
namespace {

std::optional<PlotPoint> roofline_point(const Entry& entry) {
  const CaseResult& result = *entry.result;
  const double bytes = result.bytes_moved.value_or(result.work.bytes);
  if (!result.timed() || result.time_s <= 0 || result.work.flops <= 0 || bytes <= 0)
    return std::nullopt;
  PlotPoint point{result.work.flops / bytes, result.work.flops / result.time_s};
  if (!(point.x > 0 && point.y > 0 && is_plottable(point.x) && is_plottable(point.y)))
    return std::nullopt;
  point.tip = fmt::format("{}: {} at {:.3g} FLOP/byte", entry.in_series(result.id),
                          format_quantity(point.y, "FLOP/s"), point.x);
  point.label = result.variant + (entry.figures.cached ? ", cached" : "");
  point.leads = entry.is_best;
  return point;
}

// The workload's cases of one series on one side.
PlotTrace roofline_trace(const WorkloadEntries& workload, std::size_t series, bool on_gpu) {
  constexpr std::size_t kMostPoints = 100;
  PlotTrace trace;
  for (const Entry& entry : workload) {
    if (entry.series != series || entry.result->on_gpu != on_gpu) continue;
    if (trace.points.size() >= kMostPoints && !entry.is_best) continue;
    if (auto point = roofline_point(entry)) trace.points.push_back(std::move(*point));
    const std::string types = element_types(*entry.result);
    trace.name = entry.in_series(entry.result->problem + (types.empty() ? "" : " " + types));
  }
  return trace;
}

// Each roof rises with the copy bandwidth to its ridge, and is flat from there.
void add_roofs(Plot& plot, const Ceilings& ceilings, const std::string& label, std::size_t series,
               Interval span, const std::set<std::string>& units) {
  const double copy = ceilings.copy_bytes_per_s;
  for (const auto& [unit, peak] : peaks_by_unit(ceilings)) {
    // A roof that no case is under would pass for some case's limit.
    if (copy <= 0 || !units.contains(unit)) continue;
    const double ridge = peak / copy;
    const double first = std::min(span.low, ridge) / 2;
    plot.traces.push_back(
        {.name = fmt::format("{}{} {}, copy {}/s", label, unit_title(unit),
                             format_quantity(peak, "FLOP/s"), format_bytes(copy)),
         .colour = kGrey - series % (kGrey + 1),
         .marked = false,
         .joined = true,
         .dashed = unit != "fp32",
         .points = {{first, first * copy},
                    {ridge, peak},
                    {std::max({4 * ridge, 2 * span.high, 200.0}), peak, "", unit_title(unit)}}});
  }
}

std::vector<ProblemEntries> groups_to_plot(const Report& report) {
  constexpr std::size_t kMost = 24;
  std::vector<ProblemEntries> groups;
  for (const ProblemEntries& problem : report.problems) {
    for (ProblemEntries& group : by_element_type(problem)) {
      if (groups.size() == kMost) return groups;
      groups.push_back(std::move(group));
    }
  }
  return groups;
}

}  // namespace

Chart roofline_chart(const Report& report) {
  Plot plot{.title = "Roofline",
            .subtitle =
                "Each problem's largest workload of each element type. Bytes are the variant's "
                "own if it declares them, else the problem's least.",
            .x = {"FLOPs per byte"},
            .y = {"FLOP/s"},
            .width = 900,
            .height = 560};
  std::vector<bool> has_gpu(report.series.size());
  for (const Entry& entry : report.entries) {
    if (entry.result->on_gpu && entry.result->timed()) has_gpu[entry.series] = true;
  }
  std::vector<double> intensities;
  const std::vector<ProblemEntries> groups = groups_to_plot(report);
  for (std::size_t p = 0; p < groups.size(); ++p) {
    for (std::size_t s = 0; s < report.series.size(); ++s) {
      const WorkloadEntries* workload = leading_workload(groups[p], s);
      if (workload == nullptr) continue;
      PlotTrace& trace = plot.traces.emplace_back(roofline_trace(*workload, s, has_gpu[s]));
      trace.colour = p;
      trace.shape = report.series.size() > 1 ? s : p;
      for (const PlotPoint& point : trace.points) intensities.push_back(point.x);
    }
  }
  if (intensities.empty()) return {};
  std::set<std::string> units{"fp32"};
  for (const Entry& entry : report.entries) {
    for (const auto& [unit, flops] : flops_by_unit(entry.result->work)) units.insert(unit);
  }
  const auto [least, most] = std::ranges::minmax(intensities);
  for (std::size_t s = 0; s < report.series.size(); ++s) {
    const Context& context = report.series[s].results.context;
    const Ceilings& ceilings = has_gpu[s] ? context.gpu_ceilings : context.cpu_ceilings;
    add_roofs(plot, ceilings,
              report.series.size() > 1 ? cut_to_width(report.labels[s], 24) + ": " : "", s,
              {least, most}, units);
  }
  return drawn(std::move(plot));
}

}  // namespace assay
