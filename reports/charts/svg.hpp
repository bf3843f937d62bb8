// The shapes that charts are drawn with. Their class names are those of chart.css.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "reports/markup.hpp"

namespace assay {

struct Chart {
  std::string title;
  double width = 0;
  double height = 0;
  Markup shapes;  // empty if there was nothing to draw
};

// For a page, whose style sheet holds the charts' rules.
Markup inline_svg(const Chart& chart);
// With those rules and a white ground.
std::string svg_file(const Chart& chart);

constexpr std::size_t kColours = 12;
constexpr std::size_t kGrey = 7;
std::string colour_class(std::size_t index);

constexpr double kLetterWidth = 6.6;  // on average, in the charts' font
Markup svg_text(double x, double y, std::string_view text, std::string_view classes = "");
Markup svg_path(std::string_view path, std::string_view classes, std::string_view tip = "");
// The path of a circle, square, diamond or triangle, so that colour is never the only sign.
std::string mark_path(double x, double y, std::size_t shape);

}  // namespace assay
