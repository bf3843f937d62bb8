#include "formats/table_head.hpp"

#include "formats/table_parts.hpp"

namespace assay::table {
namespace {

constexpr std::size_t kMostTitles = 100;

// Anything else that fills a cell is a number, or a damaged one: "1.5m", "*****", "NA".
bool is_word(const Cell& cell) {
  const Words all = is_number(cell) || is_missing_value(cell.text) ? Words{} : words_in(cell.text);
  return !all.empty() && !starts_with_digit(all[0]);
}

// When in doubt a line is a row, so that a damaged first row is an error and never a title.
bool is_title(const Line& line, Lines rest, const Head& head, const TableInput& wanted) {
  const Cells cells = cells_in(line.text, head.separator);
  const std::size_t words = std::ranges::count_if(cells, is_word);
  if (words == 0 || head.titles.size() > kMostTitles) return false;
  if (only_numbers_columns(header_with(line, head.separator, wanted))) return false;
  // In an XYZ file any text may follow the count, which proves that it is no row.
  const bool is_long = first_cells(rest, head.separator).size() < cells.size();
  if (head.count && line.number == head.count->number + 1 && is_long) return true;
  const std::size_t all = std::ranges::count_if(cells, is_number);
  const std::size_t numbers = head.separator == ' ' ? longest_run(cells) : all;
  if (numbers == 0) return is_word(cells[0]) || cells[0].text.empty();
  return !is_number(cells[0]) && numbers <= words && numbers < required_columns(wanted);
}

// The lines below the header that names the columns, and its own. If there is none, all and 0.
std::pair<Lines, std::int64_t> below_header(std::string_view text, const TableInput& wanted) {
  Lines lines(text);
  for (std::size_t i = 0; i <= kMostTitles && next_line(lines).number > 0; ++i) {
    const Line line = lines.next_uncommented().value_or(Line{});
    const Cells own = cells_in(line.text, find_separator(Lines(line.text), 2));
    if (std::ranges::none_of(own, is_word) && longest_run(own) >= required_columns(wanted)) break;
    const std::optional<Header> header = named_header(line, wanted);
    if (!header || is_sentence(*header, wanted) || named_header(next_line(lines), wanted)) continue;
    return {lines, line.number};
  }
  return {Lines(text), 0};
}

// A title with the shape of the first row and so many of its numbers may have been a row itself.
void refuse_row_among_titles(const Head& head, std::size_t numbers) {
  const Cells row = first_cells(head.body, head.separator);
  const auto width = [&](const Cells& c) { return numbers == 1 ? c.size() : filled_width(c); };
  for (const Line& title : head.titles) {
    const Cells cells = cells_in(title.text, head.separator);
    const std::size_t lost = width(row) - width(cells);
    const bool has_gap = numbers == 1 && std::ranges::any_of(cells, is_missing_value, &Cell::text);
    if ((has_gap || longest_run(cells) >= numbers) && (lost == 0 || (lost == 1 && is_word(row[0]))))
      throw Place{title.number, 0}.error("this is a damaged row, or a title that needs a #");
  }
}

}  // namespace

Head read_head(std::string_view text, const TableInput& wanted) {
  const auto [below, named] = below_header(text, wanted);
  const std::size_t needed = required_columns(wanted);
  Head head{Lines(text), find_separator(below, needed)};
  std::vector<Line> remarks;
  for (Lines lines(text); const std::optional<Line> line = lines.next(); head.body = lines) {
    const Cells cells = cells_in(line->text, head.separator);
    if (const std::optional<std::string_view> comment = comment_in(line->text)) {
      remarks.push_back({*comment, line->number});
    } else if (filled_width(cells) == 1 && is_whole_number(cells[0].text) && !head.count &&
               needed > 1 && (named == 0 || line->number < named)) {
      head.count = Line{cells[0].text, line->number};
    } else if (named > 0 ? line->number <= named : is_title(*line, lines, head, wanted)) {
      remarks.push_back(head.titles.emplace_back(*line));
    } else if (named == 0 || !is_row_of_units(cells)) {
      break;
    }
  }
  // Comments below a lone header may be rows whose labels start with #.
  const bool is_empty = head.count || (!remarks.empty() && named_header(remarks.back(), wanted));
  if (next_line(head.body).number == 0 && !is_empty)
    throw InputError(fmt::format("it has no rows of numbers ({})", join(wanted.columns, ", ")));
  if (!head.count) refuse_row_among_titles(head, named > 0 ? needed : 1);
  take_header_from(named > 0 ? std::vector{head.titles.back()} : remarks, head, wanted);
  if (!head.header) return head;
  Header& header = *head.header;
  std::erase_if(head.titles, [&](const Line& title) { return title.number == header.line; });
  if (head.separator == ' ') std::erase(header.names, "");
  if (head.separator == ' ') std::erase(header.labels, "");
  return head;
}

}  // namespace assay::table
