// The names in a header, and which of them are the wanted columns.
#include "formats/table_parts.hpp"

namespace assay::table {
namespace {

// So that a unit stays in the cell of its name, as in "x [m] v (m, s)".
std::string with_units_attached(std::string_view raw) {
  std::string text;
  for (int depth = 0; const char c : raw) {
    if ((c == '(' || c == '[') && depth++ == 0) text.resize(text.find_last_not_of(' ') + 1);
    if ((c == ')' || c == ']') && depth > 0) --depth;
    text += depth > 0 && kSeparators.find(c) != kNone ? '.' : c;
  }
  return text;
}

// The x of "pos_x", "x_mm" and "x/m", but not of "gyro_x" or "x_min".
std::string core_of(const std::string& name) {
  Words words = without(words_in(name.substr(0, name.find('/'))), kOfPlace);
  while (words.size() > 1 && is_unit(words.back()) && words.back() != "min") words.pop_back();
  return name.ends_with(',') ? name : join(words, "_");
}

// Whether a name has a word for the column, or one that starts like an alias: "r_out", "radii".
bool is_hinted(const Words& names, const std::string& column, const TableInput& wanted) {
  std::string hints = " " + lower_case(column) + " ";
  for (const auto& [alias, meant] : wanted.aliases)
    if (meant == column) hints += alias.substr(0, 3) + " " + alias.substr(0, 4) + " ";
  const auto is_hint = [&](const std::string& word) { return is_among(word.substr(0, 4), hints); };
  return std::ranges::any_of(words_in(join(names, " ")), is_hint);
}

}  // namespace

// "radius" is r where that is an alias, and "v_x" is vx.
std::size_t column_named(const std::string& name, const TableInput& wanted) {
  const auto alias = wanted.aliases.find(name);
  const std::string meant = alias == wanted.aliases.end() ? name : lower_case(alias->second);
  for (const std::string& form : {meant, join(split(name, '_'), "")}) {
    const auto found = std::ranges::find(wanted.columns, form, lower_case);
    if (found != wanted.columns.end()) return found - wanted.columns.begin();
  }
  return kNone;
}

std::size_t required_columns(const TableInput& wanted) {
  return wanted.columns.size() - wanted.optional_columns;
}

Header header_with(const Line& line, char separator, const TableInput& wanted) {
  const std::string_view raw = line.text;
  const bool is_tuple = raw.find_first_of("([") == 0 && raw.find_first_of(")]") == raw.size() - 1;
  const std::string text = with_units_attached(is_tuple ? raw.substr(1, raw.size() - 2) : raw);
  const Cells cells = cells_in(text, separator);
  Header header{.line = line.number, .separator = separator};
  for (const Cell& cell : cells) {
    const std::string number = fmt::format("{}:", header.names.size() + 1);  // "1:x 2:y"
    std::string name = lower_case(cell.text.substr(0, cell.text.find_first_of("([")));
    std::erase(name, '\'');
    header.names.emplace_back(trim(name.substr(name.starts_with(number) ? number.size() : 0)));
    header.labels.emplace_back(cell.text);
  }
  header.names.resize(filled_width(cells));
  // Point clouds carry colours as r, g, b, and that r is no radius.
  const auto red = std::ranges::find(header.names.rbegin(), header.names.rend(), "r");
  const bool has_others = has_any(header.names, " g ") && has_any(header.names, " b ");
  if (has_others && red != header.names.rend() && column_named("g", wanted) == kNone) *red = "red";
  for (std::size_t i = 0; i < wanted.columns.size(); ++i) {
    const auto is_it = [&](const std::string& name) { return column_named(name, wanted) == i; };
    const bool is_plain = std::ranges::any_of(header.names, is_it);
    for (std::string& name : header.names)
      if (is_it(is_plain ? name : core_of(name))) name = lower_case(wanted.columns[i]);
  }
  return header;
}

std::size_t known_names(const Header& header, const TableInput& wanted) {
  return std::ranges::count_if(
      header.names, [&](const auto& name) { return column_named(name, wanted) != kNone; });
}

bool only_numbers_columns(const Header& header) {
  Words names = header.names;
  std::erase(names, "");
  for (std::size_t i = 0; i < names.size(); ++i)
    if (names[i] != std::to_string(i) && names[i] != fmt::format("v{}", i + 1)) return false;
  return !names.empty();
}

std::optional<Header> named_header(const Line& line, const TableInput& wanted) {
  for (const char separator : kSeparators) {
    Header header = header_with(line, separator, wanted);
    if (known_names(header, wanted) >= required_columns(wanted)) return header;
  }
  return std::nullopt;
}

std::optional<Header> header_in_sentence(Header sentence, std::size_t width,
                                         const TableInput& wanted) {
  if (width < required_columns(wanted) || width != known_names(sentence, wanted)) return {};
  const auto is_column = [&](const auto& name) { return column_named(name, wanted) != kNone; };
  sentence.names.erase(sentence.names.begin(), std::ranges::find_if(sentence.names, is_column));
  sentence.names.resize(width);
  return std::ranges::all_of(sentence.names, is_column) ? std::optional(sentence) : std::nullopt;
}

std::vector<std::size_t> cells_by_name(const Header& header, const TableInput& wanted) {
  const Words& names = header.names;
  std::vector<std::size_t> cells;
  if (only_numbers_columns(header)) return cells;
  for (std::size_t i = 0; i < wanted.columns.size(); ++i) {
    const std::string& column = wanted.columns[i];
    const auto count = std::ranges::count(names, lower_case(column));
    if (count == 0 && i >= required_columns(wanted) && !is_hinted(names, column, wanted)) continue;
    if (count != 1 || cells.size() < i) {
      throw InputError(
          fmt::format("the header on line {} has {} column named {}. List the columns from the "
                      "left, as in --columns {} (- skips one)",
                      header.line, count > 1 ? "a second" : "no", wanted.columns[cells.size()],
                      join(wanted.columns, ",")));
    }
    cells.push_back(std::ranges::find(names, lower_case(column)) - names.begin());
  }
  return cells;
}

}  // namespace assay::table
