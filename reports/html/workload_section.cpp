#include "reports/html/workload_section.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "base/format.hpp"
#include "base/text.hpp"
#include "reports/charts/charts.hpp"
#include "reports/html/counters_table.hpp"
#include "reports/html/kernels_table.hpp"
#include "reports/html/page.hpp"
#include "reports/ladder.hpp"
#include "reports/notes.hpp"
#include "reports/reproduce.hpp"
#include "reports/winners.hpp"
#include "reports/wording.hpp"

namespace assay {
namespace {

Markup bar_svg(const SpeedBar& bar, bool is_best) {
  if (bar.length == 0) return {};
  const std::string whisker =
      fmt::format("M{:.1f} 2v6m0-3H{:.1f}m0-3v6", 100 * bar.whisker.low, 100 * bar.whisker.high);
  return element(
      "svg",
      {{"class", (is_best ? "bar best " : "bar ") + colour_class(bar.colour)},
       {"viewBox", "0 0 100 10"},
       {"preserveAspectRatio", "none"}},
      element("rect", {{"width", fmt::format("{:.1f}", 100 * bar.length)}, {"height", "10"}}) +
          element("path", {{"d", whisker}}));
}

// On one scale in every row of every report, so that a wide histogram always means a noisy case.
Markup histogram_svg(const CaseResult& result) {
  constexpr int kBinsASide = 10;
  constexpr double kReach = 0.05;
  std::array<int, 2 * kBinsASide + 1> counts{};
  for (const double sample : result.samples_s) {
    const double offset = (sample / result.time_s - 1) / kReach;
    if (!std::isnan(offset))
      ++counts.at(kBinsASide + std::lround(kBinsASide * std::clamp(offset, -1.0, 1.0)));
  }
  const double tallest = std::ranges::max(counts);
  std::string path;
  for (std::size_t bin = 0; bin < counts.size(); ++bin) {
    if (counts.at(bin) > 0)
      path +=
          fmt::format("M{} 16v-{}", 3 * bin + 1, std::lround(2 + 14 * counts.at(bin) / tallest));
  }
  return element("svg", {{"class", "samples"}, {"viewBox", "0 0 63 16"}},
                 element("title", {}, counted(std::ssize(result.samples_s), "sample")) +
                     element("path", {{"d", path}}));
}

Markup speedup_markup(const Entry& entry) {
  const auto& speedup = entry.figures.speedup;
  if (!speedup) return {};
  std::string range;
  if (const auto& interval = speedup->interval) {
    const bool is_narrow =
        rounded(interval->low) == rounded(interval->high) && interval->high < 999;
    range = is_narrow ? fmt::format("{:#.4g}–{:#.4g}", interval->low, interval->high)
                      : rounded(interval->low) + "–" + rounded(interval->high);
  }
  return html_cell({rounded(speedup->ratio) + "×", entry.is_best ? Ink::kBold : Ink::kPlain}) +
         html_small(range);
}

Markup ladder_table(const WorkloadEntries& workload, const Ladder& table) {
  HtmlColumn names("variant", "l name");
  HtmlColumn speeds("speed", "l speed");
  HtmlColumn samples("samples", "l");
  HtmlColumn speedups("speed-up", "");
  HtmlColumn rates(table.rate);
  speeds.subhead = "longer is faster";
  speedups.subhead = table.baselines;
  rates.subhead = table.rate_unit;
  std::size_t runs = 0;
  for (const Entry& entry : workload) runs = std::max(runs, entry.medians_s.size());
  if (runs > 1) samples.subhead = fmt::format("of {} runs", runs);
  const std::vector<SpeedBar> bars = speed_bars(workload);
  for (std::size_t i = 0; i < workload.size(); ++i) {
    const Entry& entry = workload[i];
    const bool repeats_name = i > 0 && workload[i - 1].result->variant == entry.result->variant;
    names.cells.push_back(html_cell(table.variant.cells[i]) +
                          html_small(repeats_name ? "" : entry.result->idea));
    // The verdict's own column can be out of sight in a narrow window.
    const bool passed = entry.result->verdict.status == Status::kPass;
    speeds.cells.push_back(
        html_small(entry.series_label) +
        (passed ? bar_svg(bars[i], entry.is_best) : html_cell(table.verdict.cells[i])));
    samples.cells.push_back(entry.figures.spread
                                ? histogram_svg(*entry.result) + html_cell(table.spread.cells[i])
                                : Markup());
    speedups.cells.push_back(is_blank(table.speedup) ? Markup() : speedup_markup(entry));
  }
  return html_table({names, speeds, table.time, table.kernel_time, table.host_time, speedups,
                     table.over_first, rates, table.limit, table.copy, samples, table.accuracy,
                     table.bound, table.verdict});
}

Markup extras_table(const Ladder& table) {
  if (std::ranges::all_of(table.extras, is_blank)) return {};
  std::vector<HtmlColumn> columns{table.variant, table.series};
  columns.insert(columns.end(), table.extras.begin(), table.extras.end());
  for (auto row = std::ssize(table.variant.cells); row-- > 0;) {
    const auto is_empty = [&](const Column& extra) { return extra.cells[row].text.empty(); };
    if (!std::ranges::all_of(table.extras, is_empty)) continue;
    for (HtmlColumn& column : columns) {
      if (!column.cells.empty()) column.cells.erase(column.cells.begin() + row);
    }
  }
  return block("div", {{"class", "extras"}}, html_table(std::move(columns)));
}

Markup workload_summary(const WorkloadEntries& workload) {
  Markup summary = element("b", {}, workload_title(*workload[0].result));
  const auto failures = std::ranges::count_if(
      workload, [](const Entry& entry) { return is_failure(entry.result->verdict.status); });
  if (failures > 0) summary += " " + html_cell({fmt::format("{} failed", failures), Ink::kRed});
  if (std::ranges::none_of(workload, &Entry::is_best)) return summary;
  const std::vector<const Entry*> winners = class_winners(workload);
  const bool is_one_class = std::ranges::all_of(winners, [&](const Entry* winner) {
    return winner->result->accuracy == winners[0]->result->accuracy;
  });
  for (const Entry* winner : winners) {
    const CaseResult& result = *winner->result;
    const std::string text =
        fmt::format("fastest{}: {}, {}", is_one_class ? "" : " in " + result.accuracy,
                    winner->in_series(result.variant), format_seconds(result.time_s));
    summary += " " + html_cell({text, Ink::kDim});
  }
  return summary;
}

Markup workload_commands(const WorkloadEntries& workload) {
  Markup lines;
  std::set<std::string> seen;
  for (const Entry& entry : workload) {
    const std::string command = reproduce_command(*entry.context, *entry.result);
    if (seen.insert(command).second) lines += Markup(command) + Markup::verbatim("\n");
  }
  return html_fold("commands", false, "Reproduce", element("pre", {}, lines));
}

}  // namespace

Markup workload_section(const WorkloadEntries& workload, bool open) {
  const Ladder table = ladder(workload);
  return html_fold("workload", open, workload_summary(workload),
                   ladder_table(workload, table) + html_list(table_notes(workload), "notes") +
                       extras_table(table) + kernels_section(workload) +
                       counters_section(workload) + workload_commands(workload));
}

}  // namespace assay
