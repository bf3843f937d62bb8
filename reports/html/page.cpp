#include "reports/html/page.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "base/format.hpp"
#include "reports/html/assets.hpp"

namespace assay {
namespace {

std::string_view ink_class(Ink ink) {
  constexpr std::array kClasses{"", "strong", "dim", "bad", "good", "warn"};  // in the order of Ink
  return kClasses.at(static_cast<std::size_t>(ink));
}

}  // namespace

std::string html_page(std::string_view title, const Markup& body) {
  const Markup escaped_title(title);
  const std::string style = std::string(kChartCss) + std::string(kPageCss);
  const std::map<std::string_view, std::string_view> parts{{"title", escaped_title.str()},
                                                           {"style", style},
                                                           {"body", body.str()},
                                                           {"script", kPageScript}};
  // One pass over the template alone, so that a {{name}} in a user's text is not a slot.
  std::string page;
  std::string_view rest = kPageHtml;
  for (std::size_t open = 0; (open = rest.find("{{")) != std::string_view::npos;) {
    const std::size_t close = rest.find("}}", open);
    page.append(rest.substr(0, open)).append(parts.at(rest.substr(open + 2, close - open - 2)));
    rest.remove_prefix(close + 2);
  }
  page.append(rest);
  return page;
}

Markup html_verdict(std::string_view kicker, const Cell& verdict) {
  return block("p", {{"class", "kicker"}}, kicker) +
         block("h1", {{"class", ink_class(verdict.ink)}}, verdict.text);
}

Markup html_list(const std::vector<Cell>& lines, std::string_view kind) {
  Markup items;
  for (const Cell& line : lines) items += block("li", {{"class", ink_class(line.ink)}}, line.text);
  return items.empty() ? items : block("ul", {{"class", kind}}, items);
}

Markup html_toolbar(const Markup& links) {
  return block(
      "nav", {},
      element("div", {{"class", "links"}}, links) + Markup::verbatim(std::string(kToolbarHtml)));
}

Markup html_fold(std::string_view kind, bool open, const Markup& summary, const Markup& content) {
  return block("details", {{"class", kind}, {"open", open ? "open" : ""}},
               element("summary", {}, summary) + content);
}

Markup html_cell(const Cell& cell) {
  if (cell.ink == Ink::kPlain || cell.text.empty()) return cell.text;
  return element("span", {{"class", ink_class(cell.ink)}}, cell.text);
}

Markup html_small(const std::string& text) {
  return text.empty() ? Markup() : element("small", {}, text);
}

HtmlColumn::HtmlColumn(const Column& column)
    : head(column.head), kind(column.align == Align::kLeft ? "l" : "") {
  if (is_blank(column)) return;
  for (const Cell& cell : column.cells) cells.push_back(html_cell(cell));
}

Markup html_table(std::vector<HtmlColumn> columns) {
  std::erase_if(columns, [](const HtmlColumn& column) {
    return std::ranges::all_of(column.cells, &Markup::empty);
  });
  if (columns.empty()) return {};
  Markup heads;
  for (const HtmlColumn& column : columns)
    heads += element("th", {{"class", column.kind}}, column.head + html_small(column.subhead));
  Markup rows;
  for (std::size_t row = 0; row < columns[0].cells.size(); ++row) {
    Markup cells;
    for (const HtmlColumn& column : columns)
      cells += element("td", {{"class", column.kind}}, column.cells.at(row));
    rows += block("tr", {}, cells);
  }
  const Markup table = block("thead", {}, element("tr", {}, heads)) + element("tbody", {}, rows);
  return block("div", {{"class", "scroll"}}, element("table", {}, table));
}

Markup html_long_table(const std::vector<Column>& columns) {
  constexpr std::ptrdiff_t kRowsInPart = 250;
  const std::ptrdiff_t rows = std::ssize(columns.at(0).cells);
  Markup parts;
  for (std::ptrdiff_t first = 0; first < rows; first += kRowsInPart) {
    const std::ptrdiff_t end = std::min(rows, first + kRowsInPart);
    std::vector<HtmlColumn> part;
    part.reserve(columns.size());
    for (const Column& column : columns) {
      part.emplace_back(Column{
          column.head, column.align, {column.cells.begin() + first, column.cells.begin() + end}});
    }
    const Markup table = html_table(std::move(part));
    if (rows <= kRowsInPart) return block("div", {{"class", "rows"}}, table);
    parts +=
        html_fold("rows", first == 0, fmt::format("{} to {} of {}", first + 1, end, rows), table);
  }
  return parts;
}

}  // namespace assay
