#include "formats/table.hpp"

#include "formats/column_list.hpp"
#include "formats/point_cloud.hpp"
#include "formats/table_parts.hpp"

namespace assay {
namespace table {
namespace {

constexpr auto kMendRow = ". Correct it, start it with # if it is no row, or pass --columns";

// A row of another length may have lost or gained a cell anywhere, so none of it can be trusted.
void refuse_short_row(const Row& row, const Row& first, std::size_t needed) {
  const bool is_less = row.cells.size() < first.cells.size();
  const auto& [line, cells] = is_less ? row : first;
  const auto& [other, more] = is_less ? first : row;
  const bool lost = cells.size() < more.size() && numeric_width(cells) < numeric_width(more);
  if (!lost && cells.size() >= needed) return;
  const auto why = lost ? fmt::format("beside line {}", other) : fmt::format("of {} cells", needed);
  throw Place{line, cells.size()}.error("the row is short " + why + kMendRow);
}

// A table has one decimal mark, and one that may as well group thousands does not prove itself.
struct Numbers {
  char separator = ' ';
  char grouping = 0;   // the point or comma that parts thousands, once a number has shown it
  Place point, comma;  // the first of each decimal mark
  bool proven = false, has_whole = false;

  double read(Place place, std::string_view text, std::string_view name) {
    if (text.empty()) throw place.error(fmt::format("{} is empty", name));
    const std::optional<Number> number = number_in(text, grouping);
    const auto refused = [&](std::string_view why) {
      return place.error(fmt::format("{} is '{}', which {}", name, excerpt(text), why));
    };
    if (!number) throw refused(std::string("is not a number") + kMendRow);
    const auto [value, mark, groups] = *number;
    if (groups == ' ' && separator != ';') throw refused("may be one number or two");
    if (std::isinf(value) && text.find_first_of("iI") == kNone) throw refused("is too large");
    if (grouping == 0 && (groups == '.' || groups == ',')) grouping = groups;
    if (Place& first = mark == '.' ? point : comma; mark != 0 && first.line == 0) first = place;
    if (!proven && mark != 0) proven = number_in(text, mark).value_or(*number).grouping != mark;
    has_whole |= mark == 0;
    return value;
  }

  // Spreadsheets part columns with semicolons where the comma is decimal, and with tabs anywhere.
  void check_marks() const {
    const std::string remedy = ". Save it with commas between columns, and numbers as in 1234.5";
    if (comma.line > 0 && point.line > 0)
      throw comma.error(fmt::format("line {} has another decimal mark{}", point.line, remedy));
    const bool point_may_group = separator == ';' || (separator == '\t' && has_whole);
    const Place first = comma.line > 0 ? comma : point;
    if (!proven && first.line > 0 && (comma.line > 0 ? separator != ';' : point_may_group))
      throw first.error("this may be a decimal mark or a thousands separator" + remedy);
  }
};

Array read_values(const Head& head, const Columns& columns, const TableInput& wanted) {
  for (char grouping = 0;;) {  // once more if the first pass shows how thousands are grouped
    std::vector<double> values;
    Numbers numbers{columns.least_cells > 1 ? head.separator : ' ', grouping};
    std::optional<Row> first;
    Rows rows = head.rows();
    while (const Row* row = rows.next()) {
      refuse_short_row(*row, first ? *first : first.emplace(*row), columns.least_cells);
      for (std::size_t i = 0; const std::size_t at : columns.cells)
        values.push_back(numbers.read({row->line, at}, row->cells[at].text, wanted.columns[i++]));
    }
    if (std::exchange(grouping, numbers.grouping) != numbers.grouping) continue;
    numbers.check_marks();
    refuse_summary_rows(head, columns, values);
    const auto width = std::ssize(columns.cells);
    return Array::of({std::ssize(values) / width, width}, values);
  }
}

}  // namespace
}  // namespace table

Table parse_table(std::string bytes, const TableInput& wanted,
                  const std::vector<std::size_t>& cells) {
  using namespace table;
  std::string text = decode(std::move(bytes));
  const std::optional<Head> cloud = keep_vertices(text, wanted);
  Head head = cloud ? *cloud : read_head(text, wanted);
  head.given = cells;
  std::vector<std::string> notes;
  if (const auto lines = std::ssize(head.titles); lines > 0)
    notes = {fmt::format("took {} above the rows for a title: '{}'", counted(lines, "line"),
                         excerpt(head.titles[0].text))};
  const Columns columns = find_columns(head, wanted, notes);
  refuse_mixed_units(Lines(text), head, columns, wanted);
  const Array values = read_values(head, columns, wanted);
  if (!head.count) return {values, notes};
  const auto [count, line] = *head.count;
  if (number_in(count).value_or(Number{}).value != static_cast<double>(values.shape()[0])) {
    throw Place{line, 1}.error(
        fmt::format("a lone {} is a short row, or a count that does not match the {} below it",
                    excerpt(count), counted(values.shape()[0], "row")));
  }
  notes.push_back(fmt::format("took line {} for a count of the rows", line));
  return {values, notes};
}

Table parse_table(std::string bytes, const TableInput& wanted) {
  return parse_table(std::move(bytes), wanted, {});
}

}  // namespace assay
