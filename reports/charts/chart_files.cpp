// Every chart as a file of its own.
#include <cctype>

#include "base/format.hpp"
#include "reports/charts/charts.hpp"
#include "reports/summary.hpp"
#include "reports/wording.hpp"

namespace assay {
namespace {

std::string file_stem(std::string_view name) {
  constexpr std::size_t kLongestStem = 120;
  std::string stem(name.substr(0, kLongestStem));
  for (char& letter : stem) {
    if (std::isalnum(static_cast<unsigned char>(letter)) == 0 && letter != '_') letter = '-';
  }
  return stem;
}

// A file travels without the report around it, so it carries the caveats itself.
Chart with_caveats(Chart chart, const std::vector<Cell>& caveats) {
  for (const Cell& caveat : caveats) {
    const std::string text =
        cut_to_width(caveat.text, static_cast<int>(chart.width / kLetterWidth));
    chart.shapes +=
        svg_text(8, chart.height + 6, text, caveat.ink == Ink::kRed ? "alarm" : "quiet");
    chart.height += 16;
  }
  return chart;
}

}  // namespace

std::vector<ChartFile> chart_files(const Report& report) {
  const std::vector<Cell> caveats = report_caveats(report);
  const std::vector<Cell> gaps = report_gaps(report);  // a ladder has its cases' notes already
  std::vector<ChartFile> files;
  std::map<std::string, int> uses;
  const auto add = [&](const std::string& name, Chart chart, const std::vector<Cell>& below) {
    if (chart.shapes.empty()) return;
    const std::string stem = file_stem(name);
    const int use = ++uses[stem];
    files.push_back({use == 1 ? stem + ".svg" : fmt::format("{}.{}.svg", stem, use),
                     svg_file(with_caveats(std::move(chart), below))});
  };
  add("roofline", roofline_chart(report), caveats);
  for (const ProblemEntries& problem : report.problems) {
    for (const WorkloadEntries& workload : problem.workloads) {
      add("ladder " + workload_title(*workload[0].result), ladder_chart(report, workload), gaps);
    }
    for (SweepCharts& sweep : sweep_charts(problem)) {
      add("sweep " + problem.name, std::move(sweep.rate), caveats);
      for (Chart& chart : sweep.speedups) add("speedup " + problem.name, std::move(chart), caveats);
    }
    add("error " + problem.name, error_chart(report, problem), caveats);
  }
  return files;
}

}  // namespace assay
