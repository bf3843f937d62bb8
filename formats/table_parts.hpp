// What the parts of the table reader share among themselves alone.
#pragma once

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/format.hpp"
#include "base/text.hpp"
#include "formats/table_head.hpp"

namespace assay::table {

// The earlier wins a tie: "1 ,2 ,3" is three whole numbers.
constexpr std::string_view kSeparators = "\t;|, ";
// Beside a coordinate's name, these make it no other quantity and are no unit.
constexpr std::string_view kOfPlace = " pos position coord coordinate point center centre ";
// None of these is likely to name a column.
constexpr std::string_view kProse =
    " the this these my our some all by from with for to on is are was were made generated created "
    "exported written measured data points particles spheres coordinates cloud survey example ";

using Words = std::vector<std::string>;
Words words_in(std::string_view text, std::string_view inner = "");  // in lower case
bool is_among(std::string_view word, std::string_view list);         // of words between spaces
Words without(Words words, std::string_view list);
inline bool has_any(const Words& all, std::string_view list) { return without(all, list) != all; }
inline bool starts_with_digit(std::string_view word) { return is_whole_number(word.substr(0, 1)); }
char separator_of(std::string s);  // the earliest of kSeparators, or else a space
inline Line next_line(Lines lines) { return lines.next_uncommented().value_or(Line{}); }
inline Cells first_cells(Lines lines, char mark) { return cells_in(next_line(lines).text, mark); }

// Which wanted column has this lower-case name or alias, or kNone.
std::size_t column_named(const std::string& name, const TableInput& wanted);
bool only_numbers_columns(const Header& header);  // R's "V1 V2" and pandas' "0,1"
bool is_sentence(const Header& header, const TableInput& wanted);
bool is_unit(const std::string& word);
bool is_row_of_units(const Cells& cells);
// Sets the header, of the wanted names or of others, that comments and titles amount to.
void take_header_from(const std::vector<Line>& remarks, Head& head, const TableInput& wanted);
void refuse_mixed_units(Lines text, Head head, const Columns& columns, const TableInput& wanted);
void refuse_summary_rows(const Head& head, const Columns& columns, std::span<const double> values);

}  // namespace assay::table
