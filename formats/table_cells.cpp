#include "formats/table_cells.hpp"

#include "formats/table_parts.hpp"

namespace assay::table {
namespace {

bool is_filled(const Cell& cell) { return !cell.text.empty(); }
bool is_torn(Cell c) { return starts_with_digit(c.text) && c.text.find_first_of(" \t;|") != kNone; }

// The index of the quote that closes the one at the start. Two in a row, or \", stand for one.
std::size_t closing_quote(std::string_view text) {
  for (std::size_t at = 1; (at = text.find('"', at)) != kNone; ++at) {
    const bool is_escaped = text[at - 1] == '\\' && text.find('"', at + 1) != kNone;
    if (!is_escaped && !text.substr(++at).starts_with('"')) return at - 1;
  }
  return kNone;
}

// Returns false if the line ends inside quotes.
bool split_cells(std::string_view line, char separator, Cells& cells) {
  const std::string_view ends = separator == ' ' ? " \t" : std::string_view(&separator, 1);
  const std::string_view padding = separator == '\t' ? " " : " \t";
  for (cells.clear();;) {
    line.remove_prefix(std::min(line.find_first_not_of(padding), line.size()));
    const bool is_note = line.starts_with('#') && !is_missing_value(line.substr(0, line.find(' ')));
    if (separator == ' ' && (line.empty() || (is_note && !cells.empty()))) return true;
    const std::size_t quote = line.starts_with('"') ? closing_quote(line) : 0;
    if (quote == kNone) return false;
    const std::size_t end = line.find_first_of(ends, quote);
    const std::string_view text = trim(line.substr(0, end));
    const bool quoted = quote > 0 && quote + 1 == text.size();
    const std::string_view bare = trim(text.substr(0, std::min(text.find(" #"), text.find("\t#"))));
    const bool has_comment = bare.size() < text.size() && number_in(bare);
    const std::string_view plain = has_comment ? bare : text;
    cells.push_back({quoted ? trim(text.substr(1, quote - 1)) : plain, quoted});
    if (end == kNone || has_comment) return true;
    line.remove_prefix(end + 1);
  }
}

}  // namespace

Cells cells_in(std::string_view line, char separator) {
  Cells cells;
  if (!split_cells(line, separator, cells)) cells.push_back({"\""});
  return cells;
}

bool is_number(const Cell& cell) { return number_in(cell.text).has_value(); }

std::size_t longest_run(const Cells& cells) {
  std::size_t longest = 0;
  for (std::size_t run = 0; const Cell& cell : cells) {
    run = is_number(cell) ? run + 1 : 0;
    longest = std::max(longest, run);
  }
  return longest;
}

std::size_t filled_width(const Cells& cells) {
  return cells.rend() - std::ranges::find_if(cells.rbegin(), cells.rend(), is_filled);
}

std::size_t numeric_width(const Cells& cells) {
  return cells.rend() - std::ranges::find_if(cells.rbegin(), cells.rend(), is_number);
}

char separator_of(std::string s) { return *std::ranges::find_first_of(kSeparators, s += ' '); }

// The most numbers, or cells between tabs, up to those wanted; then the fewest words; then even
// rows.
char find_separator(Lines lines, std::size_t columns, int most_lines) {
  return std::ranges::max(kSeparators, {}, [&](char separator) {
    std::array<std::size_t, 3> score{0, kNone, kNone};
    std::size_t width = 0;
    Lines rest = lines;
    for (int i = 0; const auto line = i++ < most_lines ? rest.next_uncommented() : std::nullopt;) {
      const Cells cells = cells_in(line->text, separator);
      // Commas must not find numbers in "1,5 200,5", nor spaces in "Run 3 of 12".

      const std::size_t torn = separator == ',' ? std::ranges::count_if(cells, is_torn) : 0;
      const std::size_t numbers = std::ranges::count_if(cells, is_number);
      const bool is_prose = longest_run(cells) == 1 && columns > 1 && 2 * numbers <= cells.size();
      if (numbers == 0 || (separator == ' ' && is_prose)) continue;
      const std::size_t filled = std::ranges::count_if(cells, is_filled);
      const std::size_t found = separator == '\t' ? filled : numbers - std::min(numbers, torn);
      score[0] += std::min(found, std::max<std::size_t>(columns, 2));
      score[1] -= filled - numbers;
      if (std::exchange(width, cells.size()) != cells.size()) --score[2];
    }
    return score;
  });
}

InputError Place::error(std::string_view cause) const {
  return InputError{fmt::format("line {}, column {}: {}", line, cell + 1, cause)};
}

const Row* Rows::next() {
  std::optional<Line> line = lines_.next_uncommented();
  if (!line) return nullptr;
  row_.line = line->number;
  // A quoted cell may hold line breaks, but a stray quote must not swallow the rows below it.
  constexpr int kMostBreaks = 100;
  for (int breaks = 0; !split_cells(line->text, separator_, row_.cells); ++breaks) {
    const std::size_t size = line->text.size();
    line = lines_.extended(*line);
    const std::string_view more = line ? line->text.substr(size + 1) : "";
    const bool is_row = longest_run(cells_in(more.substr(0, more.find('"')), separator_)) > 1;
    if (!line || breaks == kMostBreaks || is_row)
      throw Place{row_.line, row_.cells.size()}.error("a quote opens here and does not close");
  }
  return &row_;
}

}  // namespace assay::table
