#include "base/files.hpp"

#include <future>

#include "tests/support/support.hpp"

namespace assay::testing {
namespace {

std::ptrdiff_t entries_in(const TempDir& folder) {
  return std::distance(std::filesystem::directory_iterator(folder.path()), {});
}

TEST(AtomicFile, KeepsTheOldContentsUntilItIsCommitted) {
  const TempDir folder;
  write_file(folder / "a", "old");
  AtomicFile file(folder / "a");
  file.write("new ");
  file.write("text");
  EXPECT_EQ(read_file(folder / "a", 100), "old");
  file.commit();
  EXPECT_EQ(read_file(folder / "a", 100), "new text");
  EXPECT_EQ(entries_in(folder), 1);
}

TEST(OpenFile, KeepsItsSizeWhenAnotherTakesItsName) {
  const TempDir folder;
  write_file(folder / "a", "old");
  std::ifstream file = open_file(folder / "a");
  write_file(folder / "a", "new and longer");
  EXPECT_EQ(size_of(file), 3);
  EXPECT_EQ(file.get(), 'o');
}

TEST(AtomicFile, StaysWholeWhileAnotherThreadWritesTheSameName) {
  const TempDir folder;
  AtomicFile file(folder / "a");
  file.write("first ");
  std::async(std::launch::async, [&] { write_file(folder / "a", "another thread's"); }).get();
  EXPECT_EQ(read_file(folder / "a", 100), "another thread's");
  file.write("half");
  file.commit();
  EXPECT_EQ(read_file(folder / "a", 100), "first half");
  EXPECT_EQ(entries_in(folder), 1);
}

TEST(AtomicFile, LeavesNothingWhenDropped) {
  const TempDir folder;
  AtomicFile(folder / "a").write("half");
  EXPECT_EQ(entries_in(folder), 0);
}

TEST(AtomicFile, WritesThroughALink) {
  const TempDir folder;
  write_file(folder / "target", "old");
  create_symlink(folder / "target", folder / "link");
  write_file(folder / "link", "new");
  EXPECT_TRUE(is_symlink(folder / "link"));
  EXPECT_EQ(read_file(folder / "target", 100), "new");
}

TEST(AtomicFile, AFullDiskIsTheMachinesFault) {
  EXPECT_TRUE(contains(error_from<MachineError>([] { AtomicFile("/dev/full").write("text"); }),
                       "cannot write /dev/full: No space left"));
}

TEST(Files, ErrorsNameThePathAndTheCause) {
  const TempDir folder;
  write_file(folder / "a", "12345");
  EXPECT_TRUE(contains(error_from([&] { read_file(folder / "b", 9); }), "/b: No such file"));
  EXPECT_TRUE(contains(error_from([&] { read_file(folder.path(), 9); }), "Is a directory"));
  EXPECT_TRUE(contains(error_from([&] { read_file(folder / "a", 4); }), "/a is 5 B, past the"));
  EXPECT_TRUE(contains(error_from([&] { write_file(folder / "b/c", ""); }), "/b/c: No such file"));
  EXPECT_TRUE(contains(error_from([&] { write_file(folder.path(), ""); }), "Is a directory"));
  EXPECT_TRUE(contains(error_from([&] { make_folder(folder / "a/b"); }), "/a/b: Not a directory"));
}

}  // namespace
}  // namespace assay::testing
