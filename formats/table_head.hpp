// What stands above a table's rows, and which of their cells it makes the wanted columns.
#pragma once

#include "assay/problem.hpp"
#include "formats/table_cells.hpp"

namespace assay::table {

struct Header {
  std::vector<std::string> names;  // in lower case, without units; aliases are resolved
  std::int64_t line = 0;
  char separator = ' ';
  std::vector<std::string> labels;  // every cell as it is written, with its unit
  bool in_prose = false;            // a sentence mentions the names, in no clear order
};

std::size_t required_columns(const TableInput& wanted);
// In a header that has no plain x, "pos_x" and "x/m" count as x.
Header header_with(const Line& line, char separator, const TableInput& wanted);
// How many of the header's names are wanted columns.
std::size_t known_names(const Header& header, const TableInput& wanted);
// The line as a header, if under some separator it names every required column.
std::optional<Header> named_header(const Line& line, const TableInput& wanted);
// Of a sentence such as "the columns are y x", the `width` column names that stand side by side.
std::optional<Header> header_in_sentence(Header sentence, std::size_t width,
                                         const TableInput& wanted);
// Where each wanted column that is present stands; empty if the header only numbers its columns.
// Throws InputError if one is not named, or is named twice.
std::vector<std::size_t> cells_by_name(const Header& header, const TableInput& wanted);

struct Head {
  Lines body;  // from the first row on
  char separator = ' ';
  std::optional<Header> header;
  std::optional<Line> count;       // a lone whole number above the rows
  std::vector<Line> titles;        // the lines that were passed over, comments apart
  std::vector<std::size_t> given;  // the cells of the wanted columns, if the user has said

  Rows rows() const { return {body, separator}; }
};

// Throws InputError if there is neither a row, a header nor a count.
Head read_head(std::string_view text, const TableInput& wanted);

struct Columns {
  std::vector<std::size_t> cells;  // for each wanted column that is present
  std::size_t least_cells = 0;     // a row with fewer is short
};

// By name where the header has the names, or else in order. Moves `head` past a first row that
// only numbers the columns. Throws InputError where it is unclear.
Columns find_columns(Head& head, const TableInput& wanted, std::vector<std::string>& notes);

}  // namespace assay::table
