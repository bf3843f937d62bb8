// ASCII PLY, PCD, OBJ and OFF, of which only the vertices count.
#pragma once

#include "formats/table_head.hpp"

namespace assay::table {

// If `text` is of such a format, leaves only the vertices in it, each on its line, and returns
// their head. Throws InputError if it is a damaged one.
std::optional<Head> keep_vertices(std::string& text, const TableInput& wanted);

}  // namespace assay::table
