// Interruptions, full disks and earlier results.
#include <chrono>
#include <csignal>
#include <fstream>
#include <thread>

#include "results/series.hpp"
#include "tests/cli/unruly.hpp"

namespace assay::testing {
namespace {

bool eventually(const std::function<bool()>& holds) {
  for (int attempt = 0; attempt < 6000 && !holds(); ++attempt) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return holds();
}

// A zombie has ended, though nothing has collected it yet.
bool is_running(const std::string& process_id) {
  std::string line;
  std::getline(std::ifstream("/proc/" + process_id + "/stat"), line);
  return !line.empty() && line.find(") Z") == std::string::npos;
}

class NothingIsLost : public UnrulyTest {
 protected:
  // Sends the signal once particles has finished and a worker hangs.
  Ran interrupted_by(int signal) {
    const Process& process =
        start("run particles/cpu unruly/cpu_hangs --with unruly.so --suite smoke --out o");
    EXPECT_TRUE(eventually([&] { return exists(folder / "hanging"); }));
    kill(process.id(), signal);
    Ran ran = finish();
    EXPECT_TRUE(eventually([&] { return !is_running(text_of("hanging")); }));
    const Results results = results_in("o/results.json");
    EXPECT_FALSE(results.context.complete);
    EXPECT_GT(results.context.pending.size(), results.cases.size());
    EXPECT_TRUE(case_of(results, "cpu").timed());
    return ran;
  }

  static constexpr const char* kQuick = "run particles/cpu --device cpu --suite smoke ";
};

TEST_F(NothingIsLost, CtrlCKeepsFinishedCasesAndEndsTheWorker) {
  EXPECT_EQ(interrupted_by(SIGINT).code, 128 + SIGINT);
  EXPECT_TRUE(contains(text_of("o/report.html"), "the run is incomplete"));
}

TEST_F(NothingIsLost, Kill9LeavesReadableResultsAndNoWorker) {
  EXPECT_EQ(interrupted_by(SIGKILL).code, 128 + SIGKILL);
}

TEST_F(NothingIsLost, EarlierResultsStayUnlessOverwritingIsAskedFor) {
  write("o/results.json", "earlier");
  const Ran ran = assay(std::string(kQuick) + "--out o");
  EXPECT_EQ(ran.code, 2);
  EXPECT_TRUE(contains(ran.err, "--overwrite"));
  EXPECT_EQ(text_of("o/results.json"), "earlier");
  EXPECT_EQ(assay(std::string(kQuick) + "--out o --overwrite").code, 0);
  EXPECT_EQ(results_in("o/results.json").cases.size(), 1U);
}

TEST_F(NothingIsLost, BenchmarkOutReplacesNoResults) {
  EXPECT_EQ(assay(std::string(kQuick) + "--out o --benchmark_out o/results.json").code, 2);
  ASSERT_EQ(
      assay(std::string(kQuick) + "--out o --repeat 2 --samples 1 --benchmark_out g.json").code, 0);
  EXPECT_EQ(read_series(folder / "g.json").results.cases.at(0).samples_s.size(), 2U);
  EXPECT_EQ(assay(std::string(kQuick) + "--out p --benchmark_out o/results-1.json").code, 2);
}

TEST_F(NothingIsLost, SimulateReplacesNoArray) {
  write("s/output/particles.npy", "mine");
  EXPECT_EQ(assay("simulate particles --set count=2 --out s").code, 2);
  EXPECT_EQ(text_of("s/output/particles.npy"), "mine");
}

TEST_F(NothingIsLost, AnUnwritableFolderIsFoundBeforeTheRun) {
  write("file", "");
  const Ran ran = assay(std::string(kQuick) + "--out file/o");
  EXPECT_EQ(ran.code, 2);
  EXPECT_TRUE(contains(ran.err, "cannot create the folder file/o"));
  EXPECT_EQ(ran.out, "");
}

TEST_F(NothingIsLost, AFullDiskIsNamed) {
  const Ran ran = assay(std::string(kQuick) + "--out o --benchmark_out /dev/full");
  EXPECT_EQ(ran.code, 3);
  EXPECT_TRUE(contains(ran.err, "No space left on device"));
  EXPECT_TRUE(case_of(results_in("o/results.json"), "cpu").timed());
}

TEST_F(NothingIsLost, AFileSizeLimitIsFoundBeforeTheRun) {
  const Ran ran =
      execute({"sh", "-c", "ulimit -f 2 && exec \"$0\" " + std::string(kQuick) + "--out o",
               built_path("assay")});
  EXPECT_EQ(ran.code, 3);
  EXPECT_TRUE(contains(ran.err, "File too large"));
  EXPECT_EQ(ran.out, "");
}

}  // namespace
}  // namespace assay::testing
