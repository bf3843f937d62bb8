// --shard and --resume.
#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "results/results_file.hpp"
#include "tests/support/program.hpp"

namespace assay::testing {
namespace {

class Shards : public ProgramTest {
 protected:
  static inline const std::string kRun =
      "run particles/cpu --device cpu --set count=1,2,3 --samples 2 --out o ";
};

TEST_F(Shards, TogetherListEveryCaseOnceAndSplitNoWorkload) {
  const auto ids = [&](const std::string& words) {
    std::vector<std::string> lines =
        split(assay("run --suite full --device cpu --dry-run " + words).out, '\n');
    lines.pop_back();
    return lines;
  };
  std::vector<std::string> joined;
  std::map<std::string, std::set<int>> homes;
  for (int shard = 0; shard < 3; ++shard) {
    for (const std::string& id : ids("--shard " + std::to_string(shard) + "/3")) {
      std::vector<std::string> parts = split(id, '/');
      parts.erase(parts.begin() + 1);
      homes[join(parts, "/")].insert(shard);
      joined.push_back(id);
    }
  }
  EXPECT_TRUE(std::ranges::is_permutation(joined, ids("")));
  for (const auto& [workload, shards] : homes) EXPECT_EQ(shards.size(), 1U) << workload;
}

TEST_F(Shards, AMissingOneIsNamedUntilItArrives) {
  ASSERT_EQ(assay(kRun + "--shard 1/2").code, 0);
  EXPECT_EQ(results_in("o/results-1-of-2.json").context.shard, 1);
  const Ran report = assay("report o --format csv");
  EXPECT_EQ(report.code, 1);
  EXPECT_TRUE(contains(report.err, "shard 0 of 2"));
  const std::string gbench = assay("report o --format gbench").out;
  EXPECT_TRUE(contains(gbench, R"("assay_complete":false)"));
  EXPECT_TRUE(contains(gbench, "missing: shard 0 of 2"));
  ASSERT_EQ(assay(kRun + "--shard 0/2").code, 0);
  EXPECT_EQ(assay("report o --format csv").code, 0);
  EXPECT_TRUE(exists(folder / "o/report.html"));
  EXPECT_EQ(assay(kRun + "--shard 0/3").code, 2);
}

TEST_F(Shards, LeaveNoPageOfTheRunThatTheyReplace) {
  ASSERT_EQ(assay(kRun).code, 0);
  ASSERT_TRUE(exists(folder / "o/report.html"));
  ASSERT_EQ(assay(kRun + "--shard 1/2 --overwrite").code, 0);
  EXPECT_FALSE(exists(folder / "o/report.html"));
}

TEST_F(Shards, OfDifferentPlansAreNotOneRun) {
  ASSERT_EQ(assay(kRun + "--shard 0/2").code, 0);
  ASSERT_EQ(assay(kRun + "--shard 1/2 --set count=4").code, 0);
  EXPECT_TRUE(contains(assay("report o --format csv").err, "different cases"));
}

TEST_F(Shards, AutoTakesItsRankFromSlurm) {
  environment = {"SLURM_PROCID=4", "SLURM_NTASKS=5", "SLURM_LOCALID=1"};
  ASSERT_EQ(assay("run particles/cpu --set count=1 --shard auto --repeat 1 --out o").code, 0);
  EXPECT_TRUE(results_in("o/results-4-of-5-1.json").cases.empty());
}

TEST_F(Shards, AutoWorksUnderMpirun) {
  const auto mpirun = find_program("mpirun.mpich").value_or(find_program("mpirun").value_or(""));
  if (mpirun.empty()) GTEST_SKIP() << "there is no mpirun";
  environment = {"OMPI_ALLOW_RUN_AS_ROOT=1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1",
                 "OMPI_MCA_rmaps_base_oversubscribe=1"};
  std::vector<std::string> command = split(kRun + "--shard auto", ' ');
  command.insert(command.begin(), {mpirun, "-host", "localhost", "-n", "2", built_path("assay")});
  const Ran ran = execute(command);
  ASSERT_EQ(ran.code, 0) << ran.err;
  EXPECT_EQ(results_in("o/results-0-of-2.json").cases.size() +
                results_in("o/results-1-of-2.json").cases.size(),
            3U);
}

TEST_F(Shards, ABadOneIsExit2) {
  for (const char* shard : {"2/2", "-1/2", "1", "0/0", "a/b", "0/1e9", "0/2/3"}) {
    EXPECT_TRUE(contains(assay(kRun + "--shard=" + shard).err, "I from 0 to N-1")) << shard;
  }
  EXPECT_TRUE(contains(assay("run --shard 0/2").err, "needs --out"));
}

TEST_F(Shards, ResumeKeepsWhatIsThereAndRunsTheRest) {
  ASSERT_EQ(assay(kRun + "--benchmark_filter=count=2").code, 0);
  const CaseResult before = results_in("o/results.json").cases.at(0);
  ASSERT_EQ(assay(kRun + "--resume").code, 0);
  const Results after = results_in("o/results.json");
  EXPECT_EQ(after.cases.size(), 3U);
  EXPECT_EQ(after.cases.at(0).samples_s, before.samples_s);
}

TEST_F(Shards, ResumeCompletesARunOnlyOnceItHasEveryCase) {
  ASSERT_EQ(assay(kRun).code, 0);
  Results cut_short = results_in("o/results.json");
  for (const CaseResult& result : cut_short.cases) cut_short.context.pending.push_back(result.id);
  cut_short.cases.resize(1);
  cut_short.context.complete = false;
  write_results(folder / "o/results.json", cut_short);

  EXPECT_TRUE(
      contains(assay(kRun + "--resume --benchmark_filter=count=2").err,
               "lacks 1 case that these arguments leave out, such as particles/cpu/count=3"));
  EXPECT_FALSE(results_in("o/results.json").context.complete);
  ASSERT_EQ(assay(kRun + "--resume --benchmark_filter=count=3").code, 0);
  const Context whole = results_in("o/results.json").context;
  EXPECT_TRUE(whole.complete);
  EXPECT_TRUE(whole.pending.empty());
}

TEST_F(Shards, ResumeTimesWhatWasOnlyValidated) {
  ASSERT_EQ(assay("validate particles/cpu --device cpu --set count=1,2,3 --out o").code, 0);
  ASSERT_EQ(assay(kRun + "--resume").code, 0);
  EXPECT_EQ(std::ranges::count_if(results_in("o/results.json").cases, &CaseResult::timed), 3);
}

TEST_F(Shards, ResumeKeepsNoFailureFromAnotherSeed) {
  const std::string run = "run wave/cpu --set count=50 --set first_step=1e11 --out o --resume";
  ASSERT_EQ(assay(run).code, 1);
  EXPECT_TRUE(contains(assay(run + " --seed 2").err, "another seed"));
}

TEST_F(Shards, ResumeRefusesResultsFromOtherConditions) {
  ASSERT_EQ(assay(kRun).code, 0);
  const std::string before = text_of("o/results.json");
  EXPECT_TRUE(contains(assay(kRun + "--resume --seed 2").err, "another seed"));
  const std::string other_cases = "run wave/cpu --device cpu --suite smoke --out o --resume ";
  EXPECT_TRUE(contains(assay(other_cases + "--seed 2").err, "another seed"));
  EXPECT_TRUE(contains(assay(other_cases + "--warm").err, "another cache mode"));
  EXPECT_TRUE(contains(
      assay(kRun + "--resume --with " + built_path("tests/plugins/libunruly.so").string()).err,
      "another build"));
  EXPECT_EQ(text_of("o/results.json"), before);
}

}  // namespace
}  // namespace assay::testing
