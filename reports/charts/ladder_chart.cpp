// A workload's cases as bars.
#include <algorithm>

#include "base/format.hpp"
#include "base/text.hpp"
#include "reports/charts/charts.hpp"
#include "reports/charts/scale.hpp"
#include "reports/notes.hpp"
#include "reports/wording.hpp"

namespace assay {
namespace {

std::string bar_caption(const Entry& entry) {
  const CaseResult& result = *entry.result;
  std::string text = format_seconds(result.time_s);
  if (entry.figures.speedup && result.variant != result.baseline) {
    text += fmt::format(", {}× over {}", rounded(entry.figures.speedup->ratio),
                        cut_to_width(result.baseline, 16));
  }
  return text;
}

}  // namespace

std::vector<SpeedBar> speed_bars(const WorkloadEntries& workload) {
  std::vector<SpeedBar> bars(workload.size());
  double longest = 0;
  for (std::size_t i = 0; i < bars.size(); ++i) {
    const Entry& entry = workload[i];
    const double time_s = entry.result->time_s;
    if (!entry.result->timed() || time_s == 0 || !is_plottable(time_s)) continue;
    const Interval times = time_interval(*entry.result, entry.medians_s);
    // One freak sample must not shrink every bar.
    bars[i] = {1 / time_s,
               {1 / std::max(times.high, time_s), 1 / std::clamp(times.low, time_s / 2, time_s)},
               entry.series};
    const bool is_beside_gpu = !entry.result->on_gpu && entry.context->no_gpu_reason.empty();
    if (is_beside_gpu && entry.series_label.empty()) bars[i].colour = kGrey;
    longest = std::max(longest, bars[i].whisker.high);
  }
  for (SpeedBar& bar : bars) {
    if (bar.length == 0) continue;
    bar = {
        bar.length / longest, {bar.whisker.low / longest, bar.whisker.high / longest}, bar.colour};
  }
  return bars;
}

Chart ladder_chart(const Report& report, const WorkloadEntries& workload) {
  constexpr int kLongestName = 48;
  constexpr double kRow = 24;
  constexpr double kBarRoom = 380;
  constexpr double kCaptionRoom = 250;
  int letters = 0;
  for (const Entry& entry : workload)
    letters = std::max(letters, display_width(entry.in_series(entry.result->variant)));
  const double left = 24 + kLetterWidth * std::min(letters, kLongestName);
  Chart chart{cut_to_width(workload_title(*workload[0].result), 84), left + kBarRoom + kCaptionRoom,
              52};
  const std::string label =
      report.series.size() == 1 ? cut_to_width(report.labels[0], 40) + ". " : "";
  chart.shapes += svg_text(8, 37, label + "Longer is faster; whiskers are 95% intervals.", "quiet");

  const std::vector<SpeedBar> bars = speed_bars(workload);
  for (std::size_t i = 0; i < bars.size(); ++i, chart.height += kRow) {
    const Entry& entry = workload[i];
    const double y = chart.height + kRow / 2;
    chart.shapes += svg_text(
        left - 8, y + 4, cut_to_width(entry.in_series(entry.result->variant), kLongestName), "end");
    if (const Status status = entry.result->verdict.status; !entry.result->timed()) {
      chart.shapes +=
          svg_text(left, y + 4, status_name(status), is_failure(status) ? "alarm" : "quiet");
      continue;
    }
    const double low = left + kBarRoom * bars[i].whisker.low;
    const double high = left + kBarRoom * bars[i].whisker.high;
    chart.shapes += svg_path(
        fmt::format("M{:.1f} {}h{:.1f}v16H{:.1f}z", left, y - 8, kBarRoom * bars[i].length, left),
        "solid " + colour_class(bars[i].colour));
    chart.shapes +=
        svg_path(fmt::format("M{:.1f} {}v8m0-4H{:.1f}m0-4v8", low, y - 4, high), "whisker");
    chart.shapes += svg_text(high + 6, y + 4, bar_caption(entry));
  }
  for (const Cell& note : table_notes(workload)) {
    chart.height += 16;
    chart.shapes += svg_text(8, chart.height, cut_to_width(note.text, 104),
                             note.ink == Ink::kRed ? "alarm" : "quiet");
  }
  chart.height += 12;
  return chart;
}

}  // namespace assay
