// Runs that meet another run, a signal from outside, or the end of memory or of the disk.
#include <chrono>
#include <csignal>
#include <set>
#include <thread>

#include "base/format.hpp"
#include "base/text.hpp"
#include "results/results_file.hpp"
#include "results/series.hpp"
#include "run/folder_lock.hpp"
#include "tests/cli/unruly.hpp"

namespace assay::testing {
namespace {

class DisturbedRuns : public UnrulyTest {
 protected:
  static void wait_until(const std::function<bool()>& holds) {
    for (int attempt = 0; attempt < 60'000 && !holds(); ++attempt) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    EXPECT_TRUE(holds());
  }

  pid_t hanging_worker() {
    wait_until([&] { return exists(folder / "hanging"); });
    const pid_t worker = std::stoi(text_of("hanging"));
    remove(folder / "hanging");
    return worker;
  }

  static inline const std::string kQuick = "particles/cpu --device cpu --set count=1,2 --out o ";
  static inline const std::string kHanging =
      "run unruly/cpu_hangs --with unruly.so --device cpu --out o ";
};

TEST_F(DisturbedRuns, OfTwoThatStartTogetherTheSecondIsExit2) {
  const std::string one = "\"$0\" run " + kQuick + ">/dev/null; echo $?";
  const Ran ran =
      execute({"sh", "-c", fmt::format("({0}) & ({0}); wait", one), built_path("assay")});
  EXPECT_TRUE(ran.out == "2\n0\n" || ran.out == "0\n2\n") << ran.out << ran.err;
  EXPECT_EQ(results_in("o/results.json").cases.size(), 2U);
  EXPECT_FALSE(exists(folder / "o/.assay-lock"));
}

TEST_F(DisturbedRuns, NoCommandOverwritesARunThatGoesOn) {
  const FolderLock lock(folder / "o");
  for (const std::string& words :
       {"run " + kQuick, "run --resume " + kQuick, "run --shard 0/2 " + kQuick,
        "validate " + kQuick, "profile " + kQuick, std::string("simulate particles --out o ")}) {
    const Ran ran = assay(words + "--overwrite");
    EXPECT_EQ(ran.code, 2) << words;
    EXPECT_TRUE(contains(ran.err, "another run is writing to o"));
  }
}

TEST_F(DisturbedRuns, OnlyTheOtherShardsOfARunShareItsFolder) {
  const FolderLock lock(folder / "o", 1, 3);
  for (const char* words : {"", "--shard 1/3", "--shard 0/2", "--shard 0/4"}) {
    EXPECT_TRUE(contains(assay("run " + kQuick + words).err, "another run")) << words;
  }
  EXPECT_EQ(assay("run " + kQuick + "--shard 0/3").code, 0);
  EXPECT_EQ(assay("run " + kQuick + "--shard 1/3").code, 2);
}

TEST_F(DisturbedRuns, AKilledOneLeavesNothingInTheWay) {
  const Process& process = start(kHanging);
  hanging_worker();
  EXPECT_TRUE(contains(error_from([&] { const FolderLock lock(folder / "o"); }), "another run"));
  kill(process.id(), SIGKILL);
  finish();
  EXPECT_EQ(assay("run " + kQuick + "--overwrite").code, 0);
}

// The shell looks, since the end of a test's command ends all that is below it.
TEST_F(DisturbedRuns, AKilledOneLeavesNoProcessThatItsVariantsStarted) {
  const Ran ran = execute({"sh", "-c", R"(
      "$0" run unruly/forks_and_hangs --with unruly.so --device cpu --out o &
      until [ -e hanging ]; do sleep 0.05; done
      kill -9 $!
      for try in $(seq 200); do [ -e /proc/$(cat hanging) ] || exit 0; sleep 0.05; done
      exit 1)",
                           built_path("assay")});
  EXPECT_EQ(ran.code, 0) << ran.err;
}

TEST_F(DisturbedRuns, OneThatChecksNothingIsExit3AndSaysWhy) {
  for (const std::string command : {"run", "validate", "run --shard 0/1"}) {
    const Ran ran = assay(command + " unruly/cpu_declines --with unruly.so --out o --overwrite");
    EXPECT_EQ(ran.code, 3) << command;
    EXPECT_TRUE(contains(ran.err, "nothing was checked: not on such data"));
  }
  EXPECT_EQ(assay("run unruly/cpu_declines unruly/cpu_honest --with unruly.so").code, 0);
  const std::string shard = "run unruly/cpu_declines --with unruly.so --out s --shard ";
  assay(shard + "0/2");
  EXPECT_EQ(assay(shard + "1/2").code, 3);
}

TEST_F(DisturbedRuns, ARefusedOneLeavesNoFolder) {
  EXPECT_EQ(assay("run particles/cpu --device none --out new/o").code, 2);
  EXPECT_FALSE(exists(folder / "new"));
}

TEST_F(DisturbedRuns, ARepeatThatIsStoppedBetweenTwoProcessesIsIncompleteUntilResumed) {
  const std::string run = "run " + kQuick + "--samples 2 --repeat 3";
  const Process& process = start(run);
  wait_until([&] {
    return exists(folder / "o/results-1.json") && results_in("o/results-1.json").context.complete;
  });
  kill(process.id(), SIGKILL);
  finish();
  EXPECT_TRUE(contains(assay("report o --format csv").err, "is incomplete"));
  ASSERT_EQ(assay(run + " --resume").code, 0);
  const Series series = read_series(folder / "o");
  EXPECT_TRUE(series.results.context.complete);
  EXPECT_EQ(series.medians_s.at(0).size(), 3U);
}

TEST_F(DisturbedRuns, RepeatsEndWithWhatFailedInAnyOfThem) {
  const Ran ran = assay("run unruly/cpu_flaky --with unruly.so --device cpu --repeat 2 --out o");
  EXPECT_TRUE(ran.out.ends_with(" failed in 2 of the 2 processes\n")) << ran.out;
}

TEST_F(DisturbedRuns, ResumeTriesAgainOnlyAWorkerThatWasKilledFromOutside) {
  const auto reason_after = [&](int signal) {
    start(kHanging + "--resume");
    kill(hanging_worker(), signal);
    EXPECT_EQ(finish().code, 1);
    return results_in("o/results.json").cases.at(0).verdict.reason;
  };
  EXPECT_TRUE(contains(reason_after(SIGKILL), "from outside: the worker was killed by SIGKILL"));
  EXPECT_TRUE(contains(reason_after(SIGTERM), "from outside: the worker was killed by signal 15"));
  EXPECT_TRUE(reason_after(SIGABRT).starts_with("the worker was killed by SIGABRT"));
  EXPECT_TRUE(contains(assay(kHanging + "--resume --timeout 1").err, "keeping 1 case"));
}

TEST_F(DisturbedRuns, AReportThatRunsOutOfMemoryIsExit3WhereverThatHappens) {
  const auto report_within = [&](int megabytes, const char* results) {
    const std::string script =
        fmt::format("ulimit -v {}000 && exec \"$0\" report {} --format csv", megabytes, results);
    return execute({"sh", "-c", script, built_path("assay")}).code;
  };
  ASSERT_EQ(assay("run " + kQuick + "--samples 1").code, 0);
  Results results = results_in("o/results.json");
  for (int i = 0; i < 4000; ++i) {
    results.cases.push_back(results.cases[0]);
    results.cases.back().id += std::to_string(i);
    results.cases.back().params["count"] = std::int64_t{i + 3};
  }
  write_results(folder / "many.json", results);
  int least = 1 << 13;  // what the program needs to start, which depends on its libraries
  if (report_within(least, "o") != 0) GTEST_SKIP() << "a sanitizer needs all the address space";
  for (int step = least / 2; step > 0; step /= 2)
    least -= report_within(least - step, "o") == 0 ? step : 0;
  std::set<int> codes;
  for (int more = 2; more < 400 && !codes.contains(0); more += 4)
    codes.insert(report_within(least + more, "many.json"));
  EXPECT_EQ(codes, (std::set{0, 3}));
}

TEST_F(DisturbedRuns, AFullDiskUnderTheCompileCacheCostsOnlyTime) {
  ASSERT_EQ(assay("new saxpy --cpu").code, 0);
  ASSERT_EQ(assay("list --with saxpy.cpp").code, 0);
  const std::vector<std::filesystem::path> kept(
      std::filesystem::directory_iterator(folder / "cache/objects"), {});
  for (const std::filesystem::path& file : kept) {
    if (file.extension() == ".o" && remove(file))
      std::filesystem::create_symlink("/dev/full", file);
  }
  const Ran ran = assay("list --with saxpy.cpp");
  EXPECT_EQ(ran.code, 0) << ran.err;
  EXPECT_TRUE(contains(ran.out, "saxpy"));
}

TEST_F(DisturbedRuns, AFailureThatIsTooLargeToSaveSaysSo) {
  const Ran ran = assay(
      "validate unruly/cpu_reads_scratch --with unruly.so --set count=1.1e7 --no-store --out o");
  EXPECT_EQ(ran.code, 1);
  EXPECT_TRUE(
      contains(ran.out, "the failure was not saved: its arrays are past the limit of 256 MB"));
  EXPECT_FALSE(exists(folder / "o/failures"));
}

TEST_F(DisturbedRuns, ValidateGroupsItsFailuresByVariant) {
  const Ran ran = assay(
      "validate unruly/cpu_throws unruly/cpu_changes_input unruly/cpu_honest --with unruly.so "
      "--set count=10,20,30");
  EXPECT_EQ(ran.code, 1);
  EXPECT_TRUE(contains(
      ran.out, "  crashed (cpu_throws) on 3 of 3 workloads\n    unruly/cpu_throws/count=10: "));
  EXPECT_TRUE(contains(ran.out, "no luck\n    also on count=20; count=30\n"));
  EXPECT_EQ(ran.out.find("no luck"), ran.out.rfind("no luck"));
  EXPECT_TRUE(contains(ran.out,
                       "failed: unruly/cpu_changes_input on 3 workloads\nfailed: unruly/cpu_throws "
                       "on 3 workloads\n"));
}

}  // namespace
}  // namespace assay::testing
