#include "reports/html/html_report.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "base/text.hpp"
#include "reports/charts/charts.hpp"
#include "reports/html/assets.hpp"
#include "reports/html/page.hpp"
#include "reports/html/workload_section.hpp"
#include "reports/summary.hpp"
#include "reports/winners.hpp"
#include "reports/wording.hpp"

namespace assay {
namespace {

// Past these a browser would stall or a reader get lost, so the page starts folded.
constexpr std::size_t kMostOpenCases = 600;
constexpr std::size_t kWorkloadsInGroup = 100;
constexpr std::size_t kMostChartedProblems = 24;
// Below more tables than this, nobody would find the charts.
constexpr std::size_t kMostWorkloadsAboveCharts = 6;

Markup opening(const Report& report) {
  std::vector<Cell> caveats = failure_lines(report);
  for (Cell& line : report_caveats(report)) caveats.push_back(std::move(line));
  const std::vector<Column> winners = winners_table(report);
  return block("header", {},
               html_verdict("assay report", verdict_line(report)) +
                   html_list(series_lines(report), "sides") + html_list(caveats, "caveats") +
                   (report.problems.size() > kMostChartedProblems
                        ? html_long_table(winners)
                        : block("div", {{"class", "winners"}},
                                html_table({winners.begin(), winners.end()}))));
}

Markup workload_sections(const ProblemEntries& problem, bool open) {
  const std::size_t count = problem.workloads.size();
  Markup groups;
  for (std::size_t first = 0; first < count; first += kWorkloadsInGroup) {
    const std::size_t end = std::min(count, first + kWorkloadsInGroup);
    Markup group;
    for (std::size_t i = first; i < end; ++i) group += workload_section(problem.workloads[i], open);
    if (open || count <= kWorkloadsInGroup) {
      groups += group;
      continue;
    }
    const std::string range =
        fmt::format("{} to {}", workload_name(*problem.workloads[first][0].result),
                    workload_name(*problem.workloads[end - 1][0].result));
    groups += html_fold("group", false, range, group);
  }
  return groups;
}

Markup problem_charts(const Report& report, const ProblemEntries& problem) {
  Markup charts;
  for (const SweepCharts& sweep : sweep_charts(problem)) {
    charts += inline_svg(sweep.rate);
    for (const Chart& chart : sweep.speedups) charts += inline_svg(chart);
  }
  charts += inline_svg(error_chart(report, problem));
  return charts.empty() ? charts : block("div", {{"class", "charts"}}, charts);
}

Markup machine_facts(const Series& series) {
  const Context& context = series.results.context;
  Markup facts;
  const auto add = [&](const std::string& name, const std::string& value) {
    if (!value.empty()) facts += element("dt", {}, name) + block("dd", {}, value);
  };
  if (context.device != context.cpu) add("device", context.device);
  add("GPU ceilings", ceilings_text(context.gpu_ceilings));
  add("CPU",
      context.cpu + (context.cpu_threads > 0 ? ", " + counted(context.cpu_threads, "thread") : ""));
  add("CPU ceilings", ceilings_text(context.cpu_ceilings));
  add("command", context.command);
  add("cases", counts_text(series.results.cases));
  add("shards", context.shards > 0 ? std::to_string(context.shards) : "");
  const Markup run = block("dl", {{"class", "facts"}}, std::exchange(facts, {}));
  add("assay's commit", context.sources.empty() ? "" : context.commit);
  add("build type", context.build_type);
  for (const auto& [name, value] : context.details) add(join(split(name, '_'), " "), value);
  return run + block("dl", {{"class", "facts"}}, facts);
}

Markup machine_section(const Report& report) {
  Markup section = block("h2", {}, "Machine");
  for (std::size_t s = 0; s < report.series.size(); ++s) {
    if (report.series.size() > 1) section += block("h3", {}, report.labels[s]);
    section += machine_facts(report.series[s]);
  }
  return block("section", {{"id", "machine"}}, section);
}

}  // namespace

std::string html_report(const Report& report) {
  Markup links;
  const auto add_link = [&](const std::string& id, const std::string& text) {
    links += block("a", {{"href", "#" + id}}, text);
  };
  Markup sections;
  for (std::size_t p = 0; p < report.problems.size(); ++p) {
    const ProblemEntries& problem = report.problems[p];
    const std::string id = fmt::format("problem-{}", p + 1);
    Markup charts;
    if (p < kMostChartedProblems) {
      add_link(id, problem.name);
      charts = problem_charts(report, problem);
    }
    const Markup tables = workload_sections(problem, report.entries.size() <= kMostOpenCases);
    const Markup section =
        block("h2", {}, problem.name) +
        (problem.workloads.size() > kMostWorkloadsAboveCharts ? charts + tables : tables + charts);
    sections += block("section", {{"class", "problem"}, {"id", id}}, section);
  }
  if (const Markup roofline = inline_svg(roofline_chart(report)); !roofline.empty()) {
    add_link("roofline", "Roofline");
    sections += block("section", {{"id", "roofline"}, {"class", "scroll"}}, roofline);
  }
  add_link("machine", "Machine");
  add_link("guide", "How to read this");
  sections += machine_section(report) + Markup::verbatim(std::string(kGuideHtml));
  return html_page(verdict_line(report).text + ", " + join(report.labels, ", "),
                   opening(report) + html_toolbar(links) + block("main", {}, sections));
}

}  // namespace assay
