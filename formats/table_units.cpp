// The units that a table gives its columns.
#include <map>
#include <set>

#include "formats/table_parts.hpp"

namespace assay::table {
namespace {

// Lengths; times; masses. A bar stands before each unit's spellings.
constexpr std::string_view kUnits =
    "| m metre meter | mm millimetre millimeter | cm centimetre centimeter | km kilometre "
    "kilometer | um µm μm micron | nm nanometre nanometer | dm | pm | fm | bohr | au | pc | kpc "
    "| mpc | ly | angstrom å Å | in inch inche | ft foot feet | yd yard | mi mile mph | px pixel ;"
    "| s sec second | ms | us µs μs | ns | ps | fs | min | h hr hour ;| kg | g | mg | amu da ";

// Its dimension, from 0, and its first spelling; for any other word, kNone and the word.
std::pair<std::size_t, std::string> unit_named(std::string word) {
  if (word.size() > 4 && word.ends_with('s')) word.pop_back();
  const std::size_t at = kUnits.find(" " + word + " ");
  if (at == kNone) return {kNone, word};
  const std::string first = words_in(kUnits.substr(kUnits.rfind('|', at), 12))[0];
  return {std::ranges::count(kUnits.substr(0, at), ';'), first};
}

// The words of the unit in "x [m]", "x/m", "x in m", "x_furlong" or "east_m". "M_sun" is no metre.
Words unit_in(std::string label, const std::string& column) {
  const std::size_t mark = std::min(label.find_first_of("[(/"), label.find(" in "));
  if (mark != kNone) label = column + " " + with_replaced(label.substr(mark), "M_", "M0");
  Words words = without(without(words_in(label), kOfPlace), " per east north up the this ");
  if (words.empty()) return words;
  Words unit(words.begin() + (words.size() > 2 && words[1] == "in" ? 2 : 1), words.end());
  if (!words[0].starts_with(lower_case(column))) std::erase_if(unit, std::not_fn(is_unit));
  return unit;
}

struct StatedUnits {
  std::vector<std::size_t> cells;
  TableInput wanted;
  Cells row;
  std::map<std::size_t, std::pair<std::string, std::string>> first;  // by dimension, with a column

  // Known or not, a coordinate's unit is a length, and a velocity's is a length and a time.
  void state(std::int64_t line, std::size_t at, const std::string& label) {
    const std::string& column = wanted.columns[at];
    Words words = unit_in(label, column);
    const bool is_length = is_among(column, " x y z r ");
    if (is_length && words.size() > 1) words = {join(words, " ")};
    for (std::size_t i = 0; i < words.size(); ++i) {
      auto [dimension, unit] = unit_named(words[i]);
      if (is_length || (is_among(column, " vx vy vz ") && i < 2)) dimension = i;
      const auto& [other_unit, other] = first.try_emplace(dimension, unit, column).first->second;
      if (dimension == kNone || unit == other_unit) continue;
      throw Place{line, cells[at]}.error(
          fmt::format("{} is in {}, and {} is in {}. Convert the columns to one unit, or remove "
                      "what is no unit",
                      column, excerpt(unit), other, excerpt(other_unit)));
    }
  }

  // Cells without a label are at the left. Of more labels than cells, any may be part of the next.
  void state_each(std::int64_t line, const Words& labels, bool is_placed) {
    const std::size_t size = labels.size();
    const std::size_t width = is_placed ? size : std::clamp(size, filled_width(row), row.size());
    const std::size_t left = std::min(width - std::min(width, size), std::ranges::min(cells));
    for (std::size_t more = 0; more <= size - std::min(width, size); ++more)
      for (std::size_t i = 0; i < cells.size(); ++i)
        if (cells[i] + more - left < size) state(line, i, labels[cells[i] + more - left]);
  }

  // "coordinates are in m, r (mm)", "units: m mm", or a unit for each column below the header.
  void state_remark(std::int64_t line, const std::string& remark, bool is_below) {
    const std::string prose = with_replaced(with_replaced(remark, "[", " in "), "(", " in ");
    const Words words = without(words_in(prose), " is are ");
    for (std::size_t i = 0; i + 2 < words.size(); ++i) {
      const std::size_t at = column_named(words[i] == "coordinates" ? "x" : words[i], wanted);
      if (at < cells.size() && words[i + 1] == "in") state(line, at, "[" + words[i + 2]);
    }
    const std::string list = remark.substr(remark.find(':') + 1);
    const Cells units = cells_in(list, separator_of(list));
    if (units.size() < cells.size() || (" " + list).find(" in ") != kNone) return;
    const bool is_bare = !has_any(words, kProse) && remark.find_first_of(":=0123456789") == kNone;
    const bool repeats = std::set(words.begin(), words.end()).size() < words.size();
    const bool is_list = is_row_of_units(units) || (is_bare && (repeats || cells.size() < 3));
    if (!(is_below && is_list) && !lower_case(remark).starts_with("unit")) return;
    Words labels;
    for (const Cell& cell : units) labels.push_back("[" + std::string(cell.text));
    state_each(line, labels, labels.size() >= row.size());
  }
};

}  // namespace

bool is_unit(const std::string& word) { return unit_named(word).first != kNone; }

// Half or more of its cells are known units or words in brackets. A dash stands for no unit.
bool is_row_of_units(const Cells& cells) {
  int balance = 0;
  for (const Cell& cell : cells) {
    if (cell.text.find_first_not_of("[(-)]") == kNone) continue;
    const Words words = words_in(cell.text);
    if (words.empty() || starts_with_digit(words[0]) || is_missing_value(cell.text)) return false;
    balance += is_unit(words[0]) || cell.text.find_first_of("[(") == 0 ? 1 : -1;
  }
  return balance >= 0;
}

void refuse_mixed_units(Lines text, Head head, const Columns& columns, const TableInput& wanted) {
  const Header header = head.header.value_or(Header{});
  const Line row = head.body.next_uncommented().value_or(Line{});
  StatedUnits units{columns.cells, wanted, cells_in(row.text, head.separator)};
  units.state_each(header.line, header.labels, head.given.empty());
  for (auto line = text.next(); line && line->number < row.number; line = text.next()) {
    if (line->number == header.line && !header.in_prose) continue;
    const std::string remark(comment_in(line->text).value_or(line->text), 0, 999);
    units.state_remark(line->number, remark, head.header && line->number > header.line);
  }
}

}  // namespace assay::table
