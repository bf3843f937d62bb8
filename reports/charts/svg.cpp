#include "reports/charts/svg.hpp"

#include <array>

#include "base/format.hpp"
#include "reports/html/assets.hpp"

namespace assay {
namespace {

std::string svg_number(double value) { return fmt::format("{:.1f}", value); }

Markup svg_root(const Chart& chart, std::string_view xmlns, const Markup& ground) {
  return block("svg",
               {{"xmlns", xmlns},
                {"class", "chart"},
                {"role", "img"},
                {"aria-label", chart.title},
                {"width", svg_number(chart.width)},
                {"height", svg_number(chart.height)},
                {"viewBox", fmt::format("0 0 {:.0f} {:.0f}", chart.width, chart.height)}},
               ground + svg_text(8, 20, chart.title, "title") + chart.shapes);
}

}  // namespace

Markup inline_svg(const Chart& chart) {
  return chart.shapes.empty() ? Markup() : svg_root(chart, "", {});
}

std::string svg_file(const Chart& chart) {
  const Markup ground = block("style", {}, Markup::verbatim(std::string(kChartCss))) +
                        block("rect", {{"width", "100%"}, {"height", "100%"}, {"fill", "#fff"}});
  return svg_root(chart, "http://www.w3.org/2000/svg", ground).str();
}

std::string colour_class(std::size_t index) { return fmt::format("c{}", index % kColours); }

Markup svg_text(double x, double y, std::string_view text, std::string_view classes) {
  return block("text", {{"x", svg_number(x)}, {"y", svg_number(y)}, {"class", classes}}, text);
}

Markup svg_path(std::string_view path, std::string_view classes, std::string_view tip) {
  return block("path", {{"class", classes}, {"d", path}},
               tip.empty() ? Markup() : element("title", {}, tip));
}

std::string mark_path(double x, double y, std::size_t shape) {
  constexpr std::array kOutlines{"m-4.5 0a4.5 4.5 0 1 0 9 0a4.5 4.5 0 1 0-9 0z", "m-4-4h8v8h-8z",
                                 "m0-5.5l5.5 5.5-5.5 5.5-5.5-5.5z", "m0-5.5l5 9.5h-10z",
                                 "m0 5.5l5-9.5h-10z"};
  return fmt::format("M{:.1f} {:.1f}{}", x, y, kOutlines.at(shape % kOutlines.size()));
}

}  // namespace assay
