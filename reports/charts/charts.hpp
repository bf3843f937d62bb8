// The charts of a report. Only timed cases are drawn, and a chart with nothing to show is empty.
#pragma once

#include <string>
#include <vector>

#include "reports/charts/svg.hpp"
#include "reports/report.hpp"

namespace assay {

// A case's speed and the interval of its median, as shares of the longest in its workload.
struct SpeedBar {
  double length = 0;  // 0 if it is not timed
  Interval whisker;
  std::size_t colour = 0;
};

std::vector<SpeedBar> speed_bars(const WorkloadEntries& workload);
Chart ladder_chart(const Report& report, const WorkloadEntries& workload);

struct SweepCharts {
  Chart rate;                   // against size
  std::vector<Chart> speedups;  // one for each baseline that holds at two sizes or more
};

std::vector<SweepCharts> sweep_charts(const ProblemEntries& problem);
// The largest error against the time, on the leading workload.
Chart error_chart(const Report& report, const ProblemEntries& problem);

// The GPU's cases under its ceilings, or the CPU's where a series has none on a GPU.
Chart roofline_chart(const Report& report);

struct ChartFile {
  std::string name;  // safe as a file name, and unlike the others
  std::string svg;
};

std::vector<ChartFile> chart_files(const Report& report);

}  // namespace assay
