// Seeded tables as people save them, each with what it truly holds.
#pragma once

#include <string>

#include "assay/rng.hpp"
#include "tests/formats/samples.hpp"

namespace assay::testing {

struct SavedTable {
  TableInput wanted;
  std::string bytes;
  Numbers numbers;        // of its items alone, in the wanted order
  std::string list;       // the --columns that finds them
  std::string fault;      // why no reading is right: mixed units, a damaged cell, a total; or empty
  bool is_named = false;  // it has the wanted names, in a header or a comment
  bool is_open = false;   // it takes --columns to say which column is which
};

// It never gives a table another meaning than docs/inputs.md does where nothing in the bytes could
// show it, as with an unnamed time in no order, or an unlabelled sum of two unlabelled rows.
SavedTable saved_table(Rng rng);

}  // namespace assay::testing
