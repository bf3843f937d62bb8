// Seeded tables as people save them: each is read rightly, or refused with its line.
#include "formats/column_list.hpp"
#include "tests/formats/table_generator.hpp"
#include "tests/support/support.hpp"

namespace assay::testing {
namespace {

constexpr int kSavedTables = affordable(2000);

// Whether the table is read. Fails the test if it is read wrongly, or refused without a line.
bool is_read_rightly(const SavedTable& table, const std::string& list) {
  SCOPED_TRACE(table.bytes);
  try {
    const Table read = parse_table(table.bytes, table.wanted, listed_cells(list, table.wanted));
    EXPECT_EQ(table.fault, "");
    EXPECT_EQ(numbers_of(read.values), table.numbers);
    return true;
  } catch (const InputError& error) {
    EXPECT_TRUE(contains(error.what(), "line "));
    return false;
  }
}

// Sound tables are refused where they look like others that mean something else.
TEST(SavedTables, AreNeverMisreadAndMostSoundOnesAreRead) {
  int sound = 0;
  int read = 0;
  for (int i = 0; i < kSavedTables && !HasFailure(); ++i) {
    const SavedTable table = saved_table(Rng(1).at(i));
    const bool is_read = is_read_rightly(table, "");
    if (!table.fault.empty() || !table.is_named) continue;
    ++sound;
    read += is_read ? 1 : 0;
  }
  EXPECT_GT(read, 0.85 * sound);
}

TEST(SavedTables, WhoseColumnsAreInDoubtAreReadOnceTheyAreListed) {
  int open = 0;
  int read = 0;
  for (int i = 0; i < kSavedTables && !HasFailure(); ++i) {
    const SavedTable table = saved_table(Rng(2).at(i));
    if (!table.fault.empty() || !table.is_open) continue;
    ++open;
    read += is_read_rightly(table, table.list) ? 1 : 0;
  }
  EXPECT_GT(read, 0.85 * open);
}

}  // namespace
}  // namespace assay::testing
