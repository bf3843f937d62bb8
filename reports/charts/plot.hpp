// Points and lines between two axes, with a legend below.
#pragma once

#include <string>
#include <vector>

#include "reports/charts/svg.hpp"

namespace assay {

struct PlotAxis {
  std::string title;
  bool logarithmic = true;
  std::string unit;           // after each tick's number and its prefix: "s" gives "20 µs"
  std::vector<double> ticks;  // of x, in place of round ones; they are written out in full
};

struct PlotPoint {
  double x = 0;
  double y = 0;
  std::string tip;     // shown under the pointer
  std::string label;   // written beside it, where there is room
  bool leads = false;  // its label is placed before the others
};

struct PlotTrace {
  std::string name;  // in the legend, unless it is empty
  std::size_t colour = 0;
  std::size_t shape = 0;
  bool marked = true;
  bool joined = false;
  bool dashed = false;
  std::vector<PlotPoint> points;
  bool is_one = false;  // stands in the legend for the line at 1
};

struct Plot {
  std::string title;
  std::string subtitle;
  PlotAxis x;
  PlotAxis y;
  std::vector<PlotTrace> traces;
  std::vector<PlotTrace> key;  // without points: a second legend, of shapes and dashes
  double width = 560;
  double height = 310;  // without the legend
  // If not empty, y is a ratio above zero, and this names the line that is drawn at 1.
  std::string at_one;
};

Chart drawn(Plot plot);

}  // namespace assay
