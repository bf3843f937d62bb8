// --columns: the user's word on which column is which, in a text table or in an array.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "formats/table.hpp"

namespace assay {

// For each wanted column that a list such as "-,y,x" has, its place; empty for an empty list.
// Throws InputError for a name that is unknown, repeated or missing.
std::vector<std::size_t> listed_cells(std::string_view list, const TableInput& wanted);

// Those columns of an array of rows. Throws InputError if it lacks one.
Array picked_columns(const Array& rows, const std::vector<std::size_t>& cells);

// Reads those cells of each row, whatever a header says; or, given none, as the public one does.
Table parse_table(std::string bytes, const TableInput& wanted,
                  const std::vector<std::size_t>& cells);

}  // namespace assay
