// No file of the user's is replaced unasked, and --overwrite takes the old run alone.
#include <set>

#include "base/text.hpp"
#include "tests/cli/unruly.hpp"

namespace assay::testing {
namespace {

class Overwrite : public UnrulyTest {
 protected:
  std::string files_in(const std::string& place) const {
    std::set<std::string> names;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(folder / place)) {
      if (!entry.is_directory() || is_empty(entry.path()))
        names.insert(entry.path().lexically_relative(folder / place));
    }
    return join({names.begin(), names.end()}, " ");
  }

  void expect_kept(const std::string& file, const std::string& words) {
    write(file, "mine");
    const Ran ran = assay(words);
    EXPECT_EQ(ran.code, 2) << file;
    EXPECT_TRUE(contains(ran.err, "exists already"));
    EXPECT_EQ(text_of(file), "mine");
    EXPECT_LE(assay(words + " --overwrite").code, 1) << file;
    EXPECT_NE(text_of(file), "mine");
  }

  static inline const std::string kHonest = " unruly/cpu_honest --with unruly.so --samples 1 ";
  static inline const std::string kWrong = " unruly/cpu_reads_scratch --with unruly.so ";
  static inline const std::string kFailure = "failures/unruly_cpu_reads_scratch_count_1000/";
};

TEST_F(Overwrite, IsNeededForEveryFileInTheWay) {
  expect_kept("a/report.html", "run" + kHonest + "--out a");
  expect_kept("g.json", "run" + kHonest + "--out b --benchmark_out g.json");
  expect_kept("c/" + kFailure + "output/y.npy", "run" + kWrong + "--out c");
  expect_kept("d/" + kFailure + "case.json", "validate" + kWrong + "--out d");
  expect_kept("e/v.png",
              "simulate gray_scott/cpu --set width=8 --set height=8 --set steps=1 --out e");
  expect_kept("f/unruly,count=1000/input/x.npy", "validate" + kWrong + "--export f");
}

TEST_F(Overwrite, ARefusedSimulationLeavesNothingOfItsOwn) {
  write("e/v.png", "mine");
  assay("simulate gray_scott/cpu --set width=8 --set height=8 --set steps=1 --out e");
  EXPECT_EQ(files_in("e"), "v.png");
}

TEST_F(Overwrite, RemovesAllOfTheOldRunAndNothingElse) {
  ASSERT_EQ(assay("run" + kWrong + "--out o --repeat 2 --benchmark_out o/g.json").code, 1);
  write("o/results-backup.json", text_of("o/results-1.json"));
  write("o/" + kFailure + "output/mine.npy", "mine");
  ASSERT_EQ(assay("validate unruly/cpu_honest --with unruly.so --out o --overwrite").code, 0);
  EXPECT_EQ(files_in("o"), kFailure + "output/mine.npy results-backup.json results.json");
}

TEST_F(Overwrite, RemovesTheFramesOfALongerSimulation) {
  const std::string words = "simulate wave/cpu --set count=4 --out s --overwrite --set frames=";
  ASSERT_EQ(assay(words + "1").code, 0);
  write("s/notes.dat", "mine");
  const std::string first = files_in("s");
  ASSERT_EQ(assay(words + "30").code, 0);
  EXPECT_EQ(split(files_in("s"), ' ').size(), split(first, ' ').size() + 29);
  ASSERT_EQ(assay(words + "1").code, 0);
  EXPECT_EQ(files_in("s"), first);
}

TEST_F(Overwrite, DoesNotRemoveAnotherProgramsResults) {
  write("o/results-1.json", "{}");
  EXPECT_TRUE(
      contains(assay("run" + kHonest + "--out o --overwrite").err, "holds no results of assay's"));
  EXPECT_EQ(text_of("o/results-1.json"), "{}");
}

}  // namespace
}  // namespace assay::testing
