// Numbers as tables spell them.
#include <charconv>

#include "formats/table_parts.hpp"

namespace assay::table {
namespace {

std::size_t leading_digits(std::string_view text) {
  return std::ranges::find_if(text, [](char c) { return c < '0' || c > '9'; }) - text.begin();
}

// What parts the digits at the start into threes, as in "1,234,567.5"; 0 if nothing does.
char grouping_in(std::string_view cell, char known) {
  const std::size_t digits = leading_digits(cell);
  if (digits == 0 || digits > 3 || digits + 4 > cell.size() || cell[0] == '0') return 0;
  const char mark = cell[digits];
  if (std::string_view(".,' \xA0").find(mark) == kNone) return 0;
  if ((mark == '.' || mark == ',') && cell.size() == digits + 4 && mark != known) return 0;
  cell.remove_prefix(digits);
  while (cell.starts_with(mark) && leading_digits(cell.substr(1)) == 3) cell.remove_prefix(4);
  const bool ends_well = cell.empty() || cell[0] == '.' || cell[0] == ',';
  return ends_well && cell.find(mark) == kNone ? mark : '\0';
}

}  // namespace

std::optional<Number> number_in(std::string_view cell, char grouping) {
  const bool negative = cell.starts_with('-');
  if (negative || cell.starts_with('+')) cell.remove_prefix(1);
  if (cell.empty() || cell[0] == '-' || cell.ends_with(',')) return std::nullopt;
  Number number{.grouping = grouping_in(cell, grouping)};
  std::string text(cell);
  if (number.grouping != 0) std::erase(text, number.grouping);
  if (number.grouping == '.') number.mark = ',';
  if (number.grouping == ',') number.mark = '.';
  std::size_t at = leading_digits(text);
  if (text[at] == '.' || text[at] == ',') {
    number.mark = std::exchange(text[at], '.');
    at += 1 + leading_digits(std::string_view(text).substr(at + 1));
    // Fortran drops the letter from an exponent of three digits.
    const bool lacks_letter = at + 4 == text.size() && text.find_first_of("+-") == at;
    if (lacks_letter && leading_digits(text) <= 1) text.insert(at, "e");
  }
  if (text[at] == 'D' || text[at] == 'd') text[at] = 'e';
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number.value);
  if (end != text.data() + text.size()) return std::nullopt;
  // Past the range of a double, strtod gives zero or infinity.
  if (error != std::errc{}) number.value = std::strtod(text.c_str(), nullptr);
  if (negative) number.value = -number.value;
  return number;
}

bool is_whole_number(std::string_view cell) {
  return !cell.empty() && leading_digits(cell) == cell.size();
}

bool is_missing_value(std::string_view cell) {
  constexpr auto kOthers =
      " na n/a <na> null none missing #n/a #div/0! #value! #ref! #num! #name? #null! #nv ";
  if (cell.size() > 2 && cell.find_first_not_of('#') == kNone) return true;
  return is_among(lower_case(cell), kOthers);
}

}  // namespace assay::table
