// Any bytes are refused as bad input, or give a table that survives being written and read again.
#include "formats/table.hpp"

#include <cstdlib>

#include "assay/error.hpp"
#include "base/format.hpp"
#include "base/text.hpp"

namespace {

std::string as_csv(const assay::Array& values, std::vector<std::string> names) {
  const std::int64_t width = values.shape()[1];
  names.resize(width);
  std::string text = assay::join(names, ",");
  for (std::int64_t i = 0; i < values.size(); ++i) {
    text += fmt::format("{}{}", i % width == 0 ? '\n' : ',', values.get(i));
  }
  return text;
}

void try_reading(const std::string& bytes, const assay::TableInput& wanted) {
  assay::Array values;
  try {
    values = assay::parse_table(bytes, wanted).values;
  } catch (const assay::InputError&) {
    return;
  }
  const std::int64_t absent = std::ssize(wanted.columns) - values.shape()[1];
  if (absent < 0 || absent > wanted.optional_columns) std::abort();
  if (!identical(values, assay::parse_table(as_csv(values, wanted.columns), wanted).values)) {
    std::abort();
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  try_reading({data, size}, {{"x"}});
  try_reading({data, size}, {{"x", "y"}});
  try_reading({data, size}, {{"x", "y", "z", "r"}, 1, {{"radius", "r"}}});
  return 0;
}
