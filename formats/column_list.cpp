#include "formats/column_list.hpp"

#include <algorithm>
#include <utility>

#include "base/format.hpp"
#include "base/text.hpp"
#include "formats/table_parts.hpp"

namespace assay {

std::vector<std::size_t> listed_cells(std::string_view list, const TableInput& wanted) {
  using table::kNone;
  if (list.empty()) return {};
  const auto refused = [&](const std::string& cause) {
    return InputError(fmt::format("--columns {}. It takes {} in any order, and - for one to skip",
                                  cause, join(wanted.columns, ",")));
  };
  std::vector<std::size_t> cells(wanted.columns.size(), kNone);
  const std::vector<std::string> names = split(lower_case(list), ',');
  for (std::size_t i = 0; i < names.size(); ++i) {
    const std::string name(trim(names[i]));
    if (name == "-") continue;
    const std::size_t column = table::column_named(name, wanted);
    if (column == kNone) throw refused("has the unknown name '" + excerpt(name) + "'");
    if (std::exchange(cells[column], i) != kNone) throw refused("names " + name + " twice");
  }
  while (cells.size() > table::required_columns(wanted) && cells.back() == kNone) cells.pop_back();
  const auto absent = std::ranges::find(cells, kNone);
  if (absent != cells.end()) throw refused("lacks " + wanted.columns[absent - cells.begin()]);
  return cells;
}

Array picked_columns(const Array& rows, const std::vector<std::size_t>& cells) {
  const Shape& shape = rows.shape();
  if (shape.size() != 2 || std::cmp_less_equal(shape[1], std::ranges::max(cells))) {
    throw InputError(fmt::format("it has the shape {}, and --columns needs rows of {} or more",
                                 format_shape(shape), std::ranges::max(cells) + 1));
  }
  Array picked(rows.dtype(), {shape[0], std::ssize(cells)});
  const int bytes = dtype_bytes(rows.dtype());
  std::byte* next = picked.data();
  for (std::int64_t row = 0; row < shape[0]; ++row) {
    for (const std::size_t cell : cells) {
      next = std::copy_n(rows.data() + (row * shape[1] + cell) * bytes, bytes, next);
    }
  }
  return picked;
}

}  // namespace assay
