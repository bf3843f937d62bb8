// The commands' contract: arguments, exit codes, output and files.
#include <algorithm>

#include "base/text.hpp"
#include "core/registry.hpp"
#include "formats/json.hpp"
#include "formats/npy.hpp"
#include "reports/terminal_text.hpp"
#include "results/stats.hpp"
#include "tests/support/program.hpp"

namespace assay::testing {
namespace {

using Commands = ProgramTest;

TEST_F(Commands, EachHasHelpWithAnExample) {
  for (const std::string command : {"list", "devices", "run", "validate", "audit", "profile",
                                    "report", "compare", "simulate", "check", "new"}) {
    const Ran ran = assay(command + " --help");
    EXPECT_EQ(ran.code, 0) << command;
    EXPECT_TRUE(contains(ran.out, "Examples:"));
    EXPECT_TRUE(contains(ran.out, "assay " + command));
  }
}

TEST_F(Commands, ABadArgumentIsExit2WithItsCause) {
  const std::pair<const char*, const char*> mistakes[] = {
      {"", "a command is needed"},
      {"rnu", "Did you mean 'run'?"},
      {"run grayscott", "Did you mean 'gray_scott'?"},
      {"run particles/cup", "Did you mean 'particles/cpu'?"},
      {"run particles --set cuont=3", "Did you mean 'count'?"},
      {"run particles --set count=-1", "at least 0"},
      {"run particles --set count=1e18", "count must be at most"},
      {"run particles --set count=1.5", "a whole number"},
      {"run particles --set count", "key=value"},
      {"run gray_scott --set init=dots", "one of random, discs"},
      {"run --suite huge", "one of smoke, standard, full"},
      {"run --device first", "--device"},
      {"run --input x", "select just that one"},
      {"run particles --input absent.csv", "absent.csv: No such file"},
      {"run --benchmark_min_time=1", "--samples"},
      {"run --benchmark_filter=nothing", "matches no case"},
      {"simulate particles --set count=1,2", "cannot sweep"},
      {"check absent", "case.json"},
  };
  for (const auto& [words, cause] : mistakes) {
    const Ran ran = assay(words);
    EXPECT_EQ(ran.code, 2) << words;
    EXPECT_TRUE(contains(ran.err, cause));
    EXPECT_EQ(ran.out, "") << words;
  }
  EXPECT_FALSE(exists(folder / "results"));
}

TEST_F(Commands, ListAsJsonNamesEveryProblem) {
  const std::string text = dump_json(parse_json(assay("list --json").out, "list"));
  for (const Problem* problem : all_problems()) {
    EXPECT_TRUE(contains(text, R"("name":")" + problem->name + '"'));
  }
}

TEST_F(Commands, SmokeWithoutAGpuTimesTheCpuAndSaysWhyOnce) {
  environment = {"CUDA_VISIBLE_DEVICES=", "BENCHMARK_FILTER=nothing"};
  const Ran ran = assay("run --suite smoke --out o");
  ASSERT_EQ(ran.code, 0) << ran.out << ran.err;
  const Results results = results_in("o/results.json");
  EXPECT_TRUE(results.context.complete);
  for (const CaseResult& result : results.cases) {
    EXPECT_EQ(result.timed(), !result.on_gpu) << result.id;
    EXPECT_EQ(result.time_s, result.timed() ? median(result.samples_s) : 0);
  }
  const std::string& reason = results.context.no_gpu_reason;
  EXPECT_TRUE(contains(ran.out, reason));
  EXPECT_EQ(ran.out.find(reason), ran.out.rfind(reason));
  for (const std::string& line : split(ran.out, '\n')) EXPECT_LE(display_width(line), 100) << line;
}

TEST_F(Commands, WhatTheMachineLacksIsExit3) {
  environment = {"CUDA_VISIBLE_DEVICES="};
  EXPECT_EQ(assay("run --suite smoke --require-gpu").code, 3);
  EXPECT_EQ(assay("run --suite smoke --device 0").code, 3);
  const Ran ran = assay("run particles/cpu --set count=1e11 --out o");
  EXPECT_EQ(ran.code, 3);
  EXPECT_TRUE(contains(results_in("o/results.json").cases.at(0).verdict.reason, "TB"));
}

TEST_F(Commands, DryRunListsTheIdsOfASweep) {
  EXPECT_EQ(
      assay("run gray_scott/cpu --set width=2^4,1e2 --set dt=0.5 --set steps=64 --dry-run").out,
      "gray_scott/cpu/dt=0.5/height=1024/width=16\n"
      "gray_scott/cpu/dt=0.5/height=1024/width=100\n");
}

TEST_F(Commands, RepeatWritesAFileForEachProcess) {
  const Ran ran = assay(
      "run particles/cpu --device cpu --suite smoke --repeat 2 --benchmark_repetitions=7 --warm "
      "--label mine --out o");
  ASSERT_EQ(ran.code, 0) << ran.err;
  for (const char* file : {"o/results-1.json", "o/results-2.json"}) {
    const Results results = results_in(file);
    EXPECT_EQ(results.context.label, "mine");
    EXPECT_EQ(results.cases.at(0).samples_s.size(), 7U);
    EXPECT_EQ(results.cases.at(0).cache_mode, "warm");
  }
}

TEST_F(Commands, SimulatePrintsTheFiveParticlesAndCheckJudgesThem) {
  const Ran ran = assay_with(
      {"simulate", "particles", "--input", source_path("examples/particles.csv"), "--out", "five"});
  EXPECT_TRUE(contains(ran.out, "3.06187"));
  EXPECT_TRUE(contains(ran.out, "18.4304"));
  EXPECT_EQ(assay("check five").code, 0);

  Array output = read_npy(folder / "five/output/particles.npy");
  output.set(3 * 8 + 1, 3.062);
  write_npy(folder / "five/output/particles.npy", output);
  const Ran checked = assay("check five");
  EXPECT_EQ(checked.code, 1);
  EXPECT_TRUE(contains(checked.out, "particles[3, 1]"));
}

TEST_F(Commands, ASimulatedStateIsAnInputForRun) {
  ASSERT_EQ(assay("simulate gray_scott --set width=40 --set height=30 --set steps=9 --out s").code,
            0);
  EXPECT_TRUE(text_of("s/v.png").starts_with("\x89PNG"));
  ASSERT_EQ(assay("run gray_scott/cpu --input s/output --samples 1 --out o").code, 0);
  const CaseResult result = results_in("o/results.json").cases.at(0);
  EXPECT_EQ(result.id, "gray_scott/cpu/height=30/width=40");
  EXPECT_EQ(result.input_digest.size(), 16U);
}

TEST_F(Commands, SimulateStreamsTheFramesOfAWaveForGnuplot) {
  ASSERT_EQ(
      assay("simulate wave --set count=4 --set frames=60 --set first_step=0 --set dt=0.25 --out s")
          .code,
      0);
  EXPECT_TRUE(
      text_of("s/0.0000000000000000.dat")
          .starts_with("# limit = 12.5664\n#\n# x y psi\n 0.0000e+00  0.0000e+00  2.5000e-01\n"));
  EXPECT_EQ(split(text_of("s/14750.0000000000000000.dat"), '\n').size(), 3U + 4 + 1);
  EXPECT_EQ(assay("check s").code, 0);
}

TEST_F(Commands, SimulatePrintsThePairsOfTheTenSpheres) {
  const Ran ran = assay_with(
      {"simulate", "radius_search", "--input", source_path("examples/spheres.csv"), "--out", "s"});
  EXPECT_EQ(std::ranges::count(ran.out, '('), 52);
  EXPECT_TRUE(contains(ran.out, "(1, 0) (1, 1) (1, 2)\n"));
  EXPECT_EQ(assay("check s").code, 0);
}

TEST_F(Commands, TheReferenceWritesDoublesThatUseNoneOfTheBound) {
  ASSERT_EQ(assay("simulate particles/reference --set count=3 --out s").code, 0);
  EXPECT_EQ(read_npy(folder / "s/output/particles.npy").dtype(), DType::kFloat64);
  EXPECT_TRUE(contains(assay("check s").out, "particles, 0 of the f32 bound"));
}

TEST_F(Commands, AnExportedCaseIsJudgedOnceItHasAnOutput) {
  ASSERT_EQ(assay("validate particles --set count=9 --export cases").out,
            "cases/particles,count=9\n");
  EXPECT_EQ(assay("check cases").code, 2);
  ASSERT_EQ(assay("simulate particles/cpu --input cases/particles,count=9 --out s").code, 0);
  copy(folder / "s/output", folder / "cases/particles,count=9/output");
  EXPECT_EQ(assay("check cases").code, 0);
}

}  // namespace
}  // namespace assay::testing
