// Which of a table's cells hold the wanted columns.
#include "formats/table_parts.hpp"

namespace assay::table {
namespace {

using Places = std::vector<std::size_t>;

InputError unclear(Place place, const std::string& cause) {
  return place.error(cause + ". Add a header that names every column, or pass --columns");
}

// What the rows show of one column.
struct Trend {
  bool has_number = false, is_whole = true, rises = true, is_even = true;
  bool has_twin = true;  // the next column is the same
  double rows = 0, last = -HUGE_VAL, step = 0;

  void see(std::string_view text, std::string_view next) {
    const double value = number_in(text).value_or(Number{NAN}).value;
    is_whole &= std::isnan(value) ? !starts_with_digit(text) : value == std::floor(value);
    is_even &= rows < 2 || std::abs(value - last - step) < 1e-6 * step;
    step = value - std::exchange(last, value);
    rises &= step > 0;
    has_twin &= text == next;
    ++rows;
    if (has_number) return;
    // "NA", "1.5m" and "(1.5" are damaged numbers, not labels.
    const std::string_view core = text.substr(0, text.find_last_of("0123456789") + 1);
    const auto real = number_in(core.substr(core.find_first_of("([$") + 1));
    has_number = number_in(text) || is_missing_value(text) || (real && real->mark != 0);
  }
  bool counts() const { return is_whole && is_even && step == 1; }
  // Like an index or a time. A few numbers may rise by chance, or by hand as 1, 4 and 7 do.
  bool is_steady() const { return rises && rows > (counts() || (is_even && !is_whole) ? 2 : 4); }
};

std::vector<Trend> trends_of(const Head& head, std::size_t width) {
  std::vector<Trend> trends(width);
  Rows rows = head.rows();
  while (const Row* row = rows.next())
    for (std::size_t i = 0; i < std::min(row->cells.size(), width); ++i)
      trends[i].see(row->cells[i].text, i + 1 < row->cells.size() ? row->cells[i + 1].text : "");
  return trends;
}

// R quotes row names, and not numbers.
bool has_row_name(const Cells& row) {
  const auto is_bare = [](const Cell& cell) { return !cell.quoted && is_number(cell); };
  return row[0].quoted && is_whole_number(row[0].text) && std::ranges::any_of(row, is_bare);
}

// A first row that may be none: "ROWS 2", R's "V1 V2", or pandas' "0,1" and ",0,1".
void take_numbered_header(Head& head, const TableInput& wanted) {
  Lines below = head.body;
  const Line line = below.next_uncommented().value_or(Line{});
  const Header header = header_with(line, head.separator, wanted);
  const Words& names = header.names;
  const std::size_t width = names.size();
  const Cells next = first_cells(below, head.separator);
  if (width < 2 || (next.empty() && names[0] == "0")) return;
  const bool is_marked = !names[0].empty() || next.empty() || !next[0].text.empty();
  const auto is_real = [](const Cell& cell) { return cell.text.find_first_of(".,") != kNone; };
  if (!only_numbers_columns(header)) {
    if (width > 2 || names[1] != "2" || names[0] == "1") return;
    if (names[0] != fmt::format("{}", trends_of(head, 1)[0].rows - 1)) return;
  } else if (names[0] == "0" ? width > 3 && std::ranges::all_of(next, is_real) : is_marked) {
    std::tie(head.header, head.body) = std::pair(head.header.value_or(header), below);
    return;
  }
  const auto is_next = [n = width](Cell cell) mutable { return cell.text == std::to_string(n++); };
  if (width > 2 && std::ranges::all_of(next, is_next)) return;  // the numbers count on
  const std::string cause = "this may be data, the table's shape or pandas' column numbers";
  throw Place{line.number, 0}.error(cause + ". Remove the row, or add a header above it");
}

// Of rows with more cells than names, how many at the left have none, as R's and pandas' row names.
std::size_t unnamed_at_left(const Head& head, const Header& header, const Places& cells) {
  const Cells first = first_cells(head.body, head.separator);
  const auto [least, most] = std::ranges::minmax(cells);
  const auto [names, filled] = std::pair(header.labels.size(), filled_width(first));
  // A name of two words may make up for the missing one.
  const bool may_hide = header.separator == ' ' && least == 0 && names > cells.size();
  if ((first.size() <= names && !may_hide) || header.names[0].empty()) return 0;
  const std::vector<Trend> trends = trends_of(head, names + 1);
  const Trend& lead = trends[0];
  const bool is_wider = first.size() > names && (most + 1 < names || trends[names].has_number);
  if (lead.has_number && !lead.is_whole && !lead.is_steady()) return 0;
  const bool may_be_hidden = may_hide && (lead.counts() || lead.rows == 1);
  if (!is_wider && !may_be_hidden) return 0;
  const bool is_spaced = (head.separator == ' ' || head.separator == '\t') && filled > names;
  const bool is_index = is_spaced && lead.counts() && lead.last <= lead.rows && !lead.has_twin;
  const bool is_sure = trends[least].has_number ? is_index && least == 0 : is_index || least == 0;
  if (is_wider && filled <= names + 1 && (is_sure || has_row_name(first))) return 1;
  throw unclear({header.line, 0}, "the first column may be row names, or a comma a decimal mark");
}

// Only where nothing names the columns. Refuses layouts that nothing then tells from plain rows.
Places cells_in_order(const Head& head, const Row& first, const TableInput& wanted) {
  const std::vector<Trend> trends = trends_of(head, first.cells.size() + wanted.columns.size() + 1);
  std::size_t end = first.cells.size();
  while (end > 0 && !trends[end - 1].has_number) --end;
  const Words names = head.header ? head.header->names : Words(trends.size(), "?");
  const std::size_t all = trends[0].counts() ? first.cells.size() : filled_width(first.cells);
  const bool has_index = names[0].empty() || names.size() < all || has_row_name(first.cells);
  auto left = static_cast<std::size_t>(has_index);
  while (left + 1 < end && !trends[left].has_number) ++left;
  const std::size_t width = std::max(end, left) - left;
  const std::size_t most = wanted.columns.size();
  const std::size_t present = required_columns(wanted);
  const Trend& lead = trends[left];
  const std::size_t wholes =
      std::ranges::find(&lead, &lead + width, false, &Trend::is_whole) - &lead;
  const auto refuse_if = [&](bool is_so, const char* cause) {
    if (is_so && width > present) throw unclear({first.line, left}, cause);
  };
  const bool is_wide = width > 2 * most || lower_case(first.cells[0].text) == wanted.columns[0];
  refuse_if(is_wide && lead.rows <= static_cast<double>(most), "the table may need transposing");
  // The last may be a radius beside whole coordinates, but not in an XYZ file, which has a count.
  const bool is_type = wholes > 0 && wholes + (head.count || width < 3 ? 0 : 1) < width;
  refuse_if(is_type || (lead.is_steady() && !lead.has_twin),
            "this may be an index, a type or a time");
  const bool has_pairs = head.separator == ',' && width == 2 * present && wholes == width;
  refuse_if(has_pairs && !lead.has_twin, "commas may be decimal marks too");
  refuse_if(present < most && width > most + 1, "colours or normals may follow the coordinates");
  Places cells;
  for (std::size_t i = 0; i < present || (i < most && trends[left + i].has_number); ++i)
    cells.push_back(left + i);
  return cells;
}

}  // namespace

Columns find_columns(Head& head, const TableInput& wanted, std::vector<std::string>& notes) {
  if (!head.header || known_names(*head.header, wanted) == 0) take_numbered_header(head, wanted);
  if (!head.given.empty()) return {head.given, std::ranges::max(head.given) + 1};
  auto cells = head.header ? cells_by_name(*head.header, wanted) : Places{};
  Rows rows = head.rows();
  const Row* first = rows.next();
  if (first == nullptr) return {Places(std::max(cells.size(), required_columns(wanted)))};
  std::size_t names = 0;
  if (head.header && !cells.empty()) {
    const std::size_t left = unnamed_at_left(head, *head.header, cells);
    for (std::size_t& cell : cells) cell += left;
    names = left + head.header->names.size();
    head.header->labels.insert(head.header->labels.begin(), left, "");

  } else {
    cells = cells_in_order(head, *first, wanted);
  }
  const std::size_t read = cells.size();
  Words places;
  for (const std::size_t cell : cells) places.push_back(std::to_string(cell + 1));
  const Words as(wanted.columns.data(), wanted.columns.data() + read);
  if (numeric_width(first->cells) > (read < wanted.columns.size() ? read : std::max(names, read)))
    notes.push_back(fmt::format("read columns {} as {}", join(places, ", "), join(as, ", ")));
  const std::size_t least = std::ranges::max(cells) + 1;
  // Spaces do not show which cell or name is missing, and it may be one before a wanted column.
  const bool has_spaces = head.separator == ' ' || (head.header && head.header->separator == ' ');
  return {cells, has_spaces && least > read ? std::max(least, names) : least};
}

}  // namespace assay::table
