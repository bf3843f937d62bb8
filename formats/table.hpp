// Text tables, as spreadsheets, pandas, R, NumPy and Fortran write them.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "assay/problem.hpp"

namespace assay {

constexpr std::int64_t kMaxTableBytes = 4'000'000'000;

struct Table {
  Array values;  // float64: a row for each, and the wanted columns that are present, in their order
  std::vector<std::string> notes;  // the guesses that the user should know of
};

// Throws InputError with the line and column, for a bad cell and for what can be read in two ways.
Table parse_table(std::string bytes, const TableInput& wanted);

}  // namespace assay
