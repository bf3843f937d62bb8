// Seeded tables with nothing in doubt: each reads exactly, and damage is named by its line.
#include <algorithm>
#include <cmath>

#include "base/format.hpp"
#include "base/text.hpp"
#include "formats/table.hpp"
#include "tests/formats/samples.hpp"
#include "tests/support/support.hpp"

namespace assay::testing {
namespace {

std::string one_of(Rng& rng, const std::vector<std::string>& choices) {
  return choices[rng.next() % choices.size()];
}

struct RandomTable {
  TableInput wanted;
  Numbers numbers;
  std::vector<std::string> head;
  std::vector<std::vector<std::string>> rows;
  std::string separator;
  std::string line_end;

  std::string text() const {
    std::vector<std::string> lines = head;
    for (const auto& row : rows) lines.push_back(join(row, separator));
    return join(lines, line_end);
  }
};

RandomTable random_table(Rng& rng) {
  RandomTable table{.wanted = std::vector{xy(), spheres(), particles()}[rng.next() % 3],
                    .separator = one_of(rng, {",", ", ", ";", "\t", " ", "   "}),
                    .line_end = one_of(rng, {"\n", "\r\n", "\r"})};
  const bool decimal_commas = table.separator == ";" && rng.next() % 2 == 0;
  const std::string header = one_of(rng, {"absent", "", "# "});
  std::vector<std::string> names = table.wanted.columns;
  const auto turn = static_cast<int>(header == "absent" ? 0 : rng.next() % names.size());
  std::ranges::rotate(names, names.begin() + turn);

  table.rows.resize(2 + rng.next() % 5);
  table.head = {
      one_of(rng, {"", "# a comment", "Measured in the north field on a dry day in May"})};
  if (rng.next() % 4 == 0) table.head.push_back(std::to_string(table.rows.size()));
  if (header != "absent") table.head.push_back(header + join(names, table.separator));
  for (auto& row : table.rows) {
    for (std::size_t i = 0; i < names.size(); ++i) {
      table.numbers.push_back(rng.normal() * std::pow(10, rng.uniform(-8, 8)));
      row.push_back(fmt::format("{}", table.numbers.back()));
      if (decimal_commas) std::ranges::replace(row.back(), '.', ',');
    }
    std::ranges::rotate(row, row.begin() + turn);
  }
  return table;
}

TEST(RandomTables, ReadBackExactly) {
  Rng rng(1);
  for (int trial = 0; trial < 300; ++trial) {
    const RandomTable table = random_table(rng);
    SCOPED_TRACE(table.text());
    ASSERT_EQ(numbers_of(parse_table(table.text(), table.wanted).values), table.numbers);
  }
}

TEST(RandomTables, ALostOrSpoiltCellIsRefusedOnItsLine) {
  Rng rng(2);
  for (int trial = 0; trial < 300; ++trial) {
    RandomTable table = random_table(rng);
    const std::size_t row = rng.next() % table.rows.size();
    auto& cells = table.rows[row];
    const auto cell = cells.begin() + static_cast<int>(rng.next() % cells.size());
    *cell = one_of(rng, {"", "oops", "NA", "1.2.3"});
    if (cell->empty()) cells.erase(cell);
    ASSERT_TRUE(contains(error_from([&] { parse_table(table.text(), table.wanted); }),
                         fmt::format("line {}, column ", table.head.size() + row + 1)))
        << table.text();
  }
}

}  // namespace
}  // namespace assay::testing
