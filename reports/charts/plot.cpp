#include "reports/charts/plot.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "base/format.hpp"
#include "base/text.hpp"
#include "reports/charts/scale.hpp"
#include "reports/terminal_text.hpp"

namespace assay {
namespace {

constexpr double kPlotLeft = 72;
constexpr double kPlotTop = 50;
constexpr double kRightMargin = 16;
constexpr double kBottomMargin = 44;
constexpr double kLineHeight = 18;

struct Box {
  double left, top, right, bottom;

  bool overlaps(const Box& other) const {
    return left < other.right && other.left < right && top < other.bottom && other.top < bottom;
  }
};

struct PlotArea : Box {
  Scale across;
  Scale up;

  double x(double value) const { return std::lerp(left, right, across.share(value)); }
  double y(double value) const { return std::lerp(bottom, top, up.share(value)); }
};

std::string tick_text(double value, const std::string& unit) {
  constexpr std::array kPrefixes{"n", "µ", "m", "", "k", "M", "G", "T", "P"};
  constexpr int kNoPrefix = 3;
  if (value == 0) return "0";
  const auto thousands = static_cast<int>(std::floor(std::log10(std::abs(value)) / 3 + 1e-9));
  const int index = thousands + kNoPrefix;
  if (index < 0 || index >= std::ssize(kPrefixes) || (thousands < 0 && unit.empty())) {
    return std::string(trim(fmt::format("{:g} {}", value, unit)));
  }
  return std::string(
      trim(fmt::format("{:g} {}{}", value / std::pow(1000, thousands), kPrefixes.at(index), unit)));
}

Markup plot_axes(const Plot& plot, const PlotArea& area) {
  std::string grid;
  Markup texts;
  double free_from = 0;
  const bool is_round = plot.x.ticks.empty();
  for (const double tick : is_round ? area.across.ticks() : plot.x.ticks) {
    // A given tick can lie off the scale, if nothing is drawn at it.
    const double share = area.across.share(tick);
    if (std::isnan(share) || share < 0 || share > 1) continue;
    grid += fmt::format("M{:.1f} {}V{}", area.x(tick), area.top, area.bottom);
    const std::string text = is_round ? tick_text(tick, plot.x.unit) : fmt::format("{}", tick);
    const double half = kLetterWidth * display_width(text) / 2 + 3;
    if (area.x(tick) - half < free_from) continue;
    texts += svg_text(area.x(tick), area.bottom + 16, text, "quiet middle");
    free_from = area.x(tick) + half;
  }
  for (const double tick : area.up.ticks()) {
    grid += fmt::format("M{} {:.1f}H{}", area.left, area.y(tick), area.right);
    const std::string text =
        plot.at_one.empty() ? tick_text(tick, plot.y.unit) : fmt::format("{:g}×", tick);
    texts += svg_text(area.left - 6, area.y(tick) + 4, text, "quiet end");
  }
  texts += svg_text((area.left + area.right) / 2, area.bottom + 34, plot.x.title, "middle");
  texts += block("g", {{"transform", "rotate(-90)"}},
                 svg_text(-(area.top + area.bottom) / 2, 16, plot.y.title, "middle"));
  return svg_path(grid, "grid") +
         svg_path(fmt::format("M{} {}V{}H{}", area.left, area.top, area.bottom, area.right),
                  "frame") +
         texts;
}

// The line at 1, and a shade over the part of the scale that is squeezed.
Markup ratio_ground(const PlotArea& area) {
  Markup ground = svg_path(fmt::format("M{} {:.1f}H{}", area.left, area.y(1), area.right), "one");
  if (const double knee = area.up.knee(); knee > 0) {
    ground += svg_path(
        fmt::format("M{0} {1:.1f}H{2}V{3}H{0}z", area.left, area.y(knee), area.right, area.bottom),
        "squeezed");
  }
  return ground;
}

std::string line_classes(const PlotTrace& trace) {
  if (trace.is_one) return "one";
  return trace.dashed ? "line dashed" : "line";
}

Markup trace_shapes(const PlotTrace& trace, const PlotArea& area) {
  constexpr std::size_t kMostMarksOnALine = 40;
  std::string line;
  Markup marks;
  for (const PlotPoint& point : trace.points) {
    line +=
        fmt::format("{}{:.1f} {:.1f}", line.empty() ? 'M' : 'L', area.x(point.x), area.y(point.y));
    if (!trace.marked || (trace.joined && trace.points.size() > kMostMarksOnALine)) continue;
    marks += svg_path(mark_path(area.x(point.x), area.y(point.y), trace.shape), "mark", point.tip);
  }
  return block("g", {{"class", colour_class(trace.colour)}},
               trace.joined ? svg_path(line, line_classes(trace)) + marks : marks);
}

std::optional<Box> free_place(double x, double y, double width, const Box& frame,
                              const std::vector<Box>& taken) {
  constexpr int kMostRows = 12;
  for (int row = 0; row <= kMostRows; ++row) {
    for (const double gap : {9.0, 24.0}) {
      for (const double left : {x + gap, x - gap - width}) {
        for (const double middle : {y + 14 * row, y - 14 * row}) {
          const Box box{left, middle - 7, left + width, middle + 7};
          const bool inside = box.left >= frame.left && box.right <= frame.right &&
                              box.top >= frame.top && box.bottom <= frame.bottom;
          if (inside &&
              std::ranges::none_of(taken, [&](const Box& other) { return box.overlaps(other); }))
            return box;
        }
      }
    }
  }
  return std::nullopt;
}

// Each label takes the first place around its point that is free of marks and of other labels.
Markup point_labels(const Plot& plot, const PlotArea& area) {
  std::vector<Box> taken;
  std::vector<const PlotPoint*> labelled;
  for (const PlotTrace& trace : plot.traces) {
    for (const PlotPoint& point : trace.points) {
      const double x = area.x(point.x);
      const double y = area.y(point.y);
      if (trace.marked) taken.push_back({x - 5, y - 5, x + 5, y + 5});
      if (!point.label.empty())
        labelled.insert(point.leads ? labelled.begin() : labelled.end(), &point);
    }
  }

  Markup labels;
  for (const PlotPoint* point : labelled) {
    const std::string text = cut_to_width(point->label, 40);
    const double width = kLetterWidth * display_width(text);
    const double x = area.x(point->x);
    const double y = area.y(point->y);
    const std::optional<Box> box =
        free_place(x, y, width, {area.left, area.top - 7, plot.width, area.bottom}, taken);
    if (!box) continue;
    taken.push_back(*box);
    const double middle = box->top + 7;
    labels += svg_text(box->left, middle + 4, text, "label");
    // One that had to move away is tied to its point.
    if (const double near = std::clamp(x, box->left - 2, box->right + 2);
        std::hypot(near - x, middle - y) > 12) {
      labels += svg_path(fmt::format("M{:.1f} {:.1f}L{:.1f} {:.1f}", x, y, near, middle), "grid");
    }
  }
  return labels;
}

void add_legend(Chart& chart, const std::vector<PlotTrace>& traces) {
  if (traces.empty()) return;
  double x = kPlotLeft;
  double y = chart.height + 8;
  for (const PlotTrace& trace : traces) {
    if (trace.name.empty()) continue;
    const std::string name = cut_to_width(trace.name, 64);
    const double width = 42 + kLetterWidth * display_width(name);
    if (x > kPlotLeft && x + width > chart.width) {
      x = kPlotLeft;
      y += kLineHeight;
    }
    Markup sample;
    if (trace.joined) sample += svg_path(fmt::format("M{:.1f} {}h22", x, y), line_classes(trace));
    if (trace.marked)
      sample += svg_path(mark_path(x + (trace.joined ? 11 : 16), y, trace.shape), "mark");
    chart.shapes +=
        block("g", {{"class", colour_class(trace.colour)}}, sample) + svg_text(x + 27, y + 4, name);
    x += width;
  }
  chart.height = y + kLineHeight;
}

}  // namespace

Chart drawn(Plot plot) {
  std::vector<double> xs;
  std::vector<double> ys;
  for (PlotTrace& trace : plot.traces) {
    std::erase_if(trace.points,
                  [](const PlotPoint& p) { return !is_plottable(p.x) || !is_plottable(p.y); });
    for (const PlotPoint& point : trace.points) {
      xs.push_back(point.x);
      ys.push_back(point.y);
    }
  }
  std::erase_if(plot.traces, [](const PlotTrace& trace) { return trace.points.empty(); });
  if (plot.traces.empty()) return {};
  const PlotArea area{{kPlotLeft, kPlotTop, plot.width - kRightMargin, plot.height - kBottomMargin},
                      {xs, plot.x.logarithmic},
                      plot.at_one.empty() ? Scale(ys, plot.y.logarithmic) : Scale::of_ratios(ys)};
  if (area.up.knee() > 0) plot.y.title += " (squeezed where shaded)";
  const auto letters = static_cast<int>(plot.width / kLetterWidth);
  Chart chart{
      cut_to_width(plot.title, letters * 4 / 5), plot.width, plot.height,
      svg_text(8, 37, cut_to_width(plot.subtitle, letters), "quiet") + plot_axes(plot, area)};
  if (!plot.at_one.empty()) {
    chart.shapes += ratio_ground(area);
    plot.key.insert(plot.key.begin(),
                    {.name = plot.at_one, .marked = false, .joined = true, .is_one = true});
  }
  for (const PlotTrace& trace : plot.traces) chart.shapes += trace_shapes(trace, area);
  chart.shapes += point_labels(plot, area);
  add_legend(chart, plot.traces);
  add_legend(chart, plot.key);
  return chart;
}

}  // namespace assay
