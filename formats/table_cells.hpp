// From a table's bytes to its lines, cells and numbers.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "assay/error.hpp"

namespace assay::table {

constexpr auto kNone = std::string_view::npos;
constexpr std::size_t kMaxLineBytes = 1 << 20;

// Text whose lines end in \n. UTF-16 with its byte-order mark becomes UTF-8, and other bytes stay
// as they are. Throws InputError for anything that is not text.
std::string decode(std::string bytes);

struct Line {
  std::string_view text;
  std::int64_t number = 0;  // from 1
};

// Each call throws InputError for a line past kMaxLineBytes.
class Lines {
 public:
  explicit Lines(std::string_view text) : rest_(text) {}

  // The next line that is not blank, separators alone, a rule such as "-----" or a Markdown fence.
  std::optional<Line> next();
  std::optional<Line> next_uncommented();
  // `line`, which must be the latest, joined with the one after it; none at the end of the text.
  std::optional<Line> extended(const Line& line);

 private:
  std::string_view take(std::size_t bytes_before);

  std::string_view rest_;
  std::int64_t taken_ = 0;
};

// What follows #, %, ! or // at the start of a line; none if it is not a comment.
std::optional<std::string_view> comment_in(std::string_view line);

struct Number {
  double value = 0;
  char mark = 0;      // the decimal mark that the spelling shows or implies: '.', ',' or none
  char grouping = 0;  // what parts its thousands: '.', ',', an apostrophe, a space or none
};

// Also reads a decimal comma, a leading +, Fortran's exponents (1.5D+03, 0.15-102) and grouped
// thousands. The one mark in 1,234 or 1.234 is decimal, unless it is the `grouping` that is given.
std::optional<Number> number_in(std::string_view cell, char grouping = 0);
bool is_whole_number(std::string_view cell);  // digits alone
// Whether the cell stands where a number is missing: NA, NULL, #DIV/0! and the like.
bool is_missing_value(std::string_view cell);

struct Cell {
  std::string_view text;  // without quotes and padding
  bool quoted = false;
};
using Cells = std::vector<Cell>;

// A space as `separator` means any run of spaces and tabs. A comment at the end is dropped.
Cells cells_in(std::string_view line, char separator);
bool is_number(const Cell& cell);
// The most numbers that stand side by side.
std::size_t longest_run(const Cells& cells);
// How many cells there are up to the last that holds anything, or up to the last number.
std::size_t filled_width(const Cells& cells);
std::size_t numeric_width(const Cells& cells);
// The separator under which the first lines look most like rows of `columns` numbers.
char find_separator(Lines lines, std::size_t columns, int most_lines = 200);

struct Place {
  std::int64_t line = 0;
  std::size_t cell = 0;  // from 0

  InputError error(std::string_view cause) const;
};

struct Row {
  std::int64_t line = 0;
  Cells cells;
};

class Rows {
 public:
  Rows(Lines lines, char separator) : lines_(lines), separator_(separator) {}
  // Null after the last. The row lasts until the next call.
  const Row* next();

 private:
  Lines lines_;
  char separator_;
  Row row_;
};

}  // namespace assay::table
