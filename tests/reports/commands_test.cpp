// `assay report` and `assay compare` as a user runs them: arguments, files and exit codes.
#include "base/text.hpp"
#include "results/results_file.hpp"
#include "tests/results/made_up.hpp"
#include "tests/support/program.hpp"

namespace assay::testing {
namespace {

class ReportCommands : public ProgramTest {
 protected:
  void save(std::string_view file, const Results& results) const {
    write(file, results_to_json(results));
  }

  void expect_refusal(std::string_view words, std::string_view cause) {
    const Ran ran = assay(words);
    EXPECT_EQ(ran.code, 2) << words;
    EXPECT_TRUE(contains(ran.err, cause));
  }
};

TEST_F(ReportCommands, RunWritesOnePageForItsRepeats) {
  ASSERT_EQ(assay("run particles/cpu --device cpu --suite smoke --repeat 2 --out o").code, 0);
  EXPECT_TRUE(contains(text_of("o/report.html"), "of 2 runs"));
  EXPECT_TRUE(contains(assay("compare o o").out, "Passed: 1 same"));
}

TEST_F(ReportCommands, ReportSucceedsWhateverTheStatusesAndTakesTheFormatFromThePath) {
  save("r.json", small_ladder());
  const Ran ran = assay("report r.json");
  EXPECT_EQ(ran.code, 0);
  EXPECT_TRUE(ran.out.starts_with("<!DOCTYPE html>"));
  EXPECT_EQ(assay("report r.json --out new/table.csv").code, 0);
  EXPECT_TRUE(text_of("new/table.csv").starts_with("series,"));
  EXPECT_EQ(assay("report r.json --format junit --out new").code, 0);
  EXPECT_TRUE(text_of("new/report.xml").starts_with("<?xml"));
  EXPECT_EQ(assay("report r.json --format svg --out charts").code, 0);
  EXPECT_TRUE(text_of("charts/ladder-sum-count-1000.svg").starts_with("<svg xmlns="));
  EXPECT_TRUE(
      contains(assay("report r.json --format md --baseline tuned").out, "| 0.50× 0.32–0.83 |"));
}

TEST_F(ReportCommands, BadArgumentsAreExit2) {
  save("d/results.json", small_ladder());
  write("empty/file", "");
  write("g.json", R"({"benchmarks": []})");
  expect_refusal("report absent.json", "cannot read absent.json");
  expect_refusal("report empty", "holds no results.json");
  expect_refusal("report d --baseline tunes", "Did you mean 'tuned'?");
  expect_refusal("report d --format svg", "--out DIR");
  expect_refusal("report d d --format gbench", "one run");
  expect_refusal("report d --out d/results.json", "would replace");
  expect_refusal("report g.json", "nothing has validated");
  expect_refusal("compare d", "NEW is required");
  expect_refusal("compare d absent.json", "cannot read absent.json");
  expect_refusal("compare d d --threshold 3", "such as 3%");
}

TEST_F(ReportCommands, AMissingShardIsNamedAndIsExit1) {
  Results shard = results_of({timed_case("plain", {1})});
  shard.context.shards = 2;
  save("d/results-0-of-2.json", shard);
  for (const char* words : {"report d", "report d --format md", "compare d d"}) {
    const Ran ran = assay(words);
    EXPECT_EQ(ran.code, 1) << words;
    EXPECT_TRUE(contains(ran.out, "missing: shard 1 of 2"));
  }
  shard.context.shard = 1;
  save("d/results-1-of-2.json", shard);
  EXPECT_EQ(assay("report d").code, 0);
}

TEST_F(ReportCommands, CompareGatesOnTheVerdictsAndTheDevice) {
  save("old.json", results_of({timed_case("plain", {1}), timed_case("tuned", {1})}));
  Results after = results_of({timed_case("plain", {1}), timed_case("tuned", {1.3})});
  save("new.json", after);
  EXPECT_EQ(assay("compare old.json new.json --format json").code, 1);
  EXPECT_EQ(assay("compare old.json new.json --threshold 40%").code, 0);
  EXPECT_EQ(assay("compare old.json new.json sum/plain").code, 0);
  after.context.device = "Other";
  save("other.json", after);
  expect_refusal("compare other.json new.json", "--across-devices");
  EXPECT_EQ(assay("compare other.json new.json --across-devices").code, 0);
}

TEST_F(ReportCommands, GoogleBenchmarksRowsAreMarkedAndAFailedOneIsNeverFaster) {
  write("old.json",
        R"({"benchmarks": [{"name": "a", "real_time": 9e6}, {"name": "b", "real_time": 9e6}]})");
  write(
      "new.json",
      R"({"benchmarks": [{"name": "a", "real_time": 0, "error_occurred": true}, {"name": "b", "real_time": 9, "time_unit": "ms"}]})");
  const Ran ran = assay("compare old.json new.json");
  EXPECT_EQ(ran.code, 1);
  EXPECT_TRUE(contains(ran.out, "Failed: 1 broken, 1 same"));
  EXPECT_EQ(occurrences(ran.out, "  not validated"), 2U);
}

TEST_F(ReportCommands, GoogleBenchmarksNanosecondsCount) {
  for (const std::string file : {"1.json", "2.json", "3.json"}) {
    write("old/" + file, R"({"benchmarks": [{"name": "a", "real_time": 2}]})");
    write("new/" + file, R"({"benchmarks": [{"name": "a", "real_time": 4}]})");
  }
  EXPECT_TRUE(contains(assay("compare old new").out, "Failed: 1 slower"));
  EXPECT_TRUE(contains(assay("compare old/1.json new/1.json").out, "Failed: 1 slower"));
}

TEST_F(ReportCommands, GoogleBenchmarksStandardOutputGetsTheRemedy) {
  const std::string json =
      "{\n  \"benchmarks\": [\n    {\"name\": \"a\", \"real_time\": 2}\n  ]\n}\n";
  const std::string table =
      "Benchmark      Time             CPU   Iterations\na   2 ns   2 ns   100\n";
  for (const std::string& text :
       {"Using GPU 0\n" + json, "[info] ready {1}\n" + json, json + "Done\n",
        with_replaced(json, "  ]", "setting up\n  ]"), table}) {
    write("out.json", text);
    expect_refusal("compare out.json out.json", "--benchmark_out=FILE");
  }
  write("out.json", json.substr(0, json.size() - 6));
  expect_refusal("compare out.json out.json", "is not valid JSON");
}

TEST_F(ReportCommands, OutReplacesAReportOfAnyFormatAndNoOtherFile) {
  save("r.json", small_ladder());
  save("passed.json", results_of({timed_case("plain", {1})}));
  for (const std::string file : {"a.html", "a.md", "a.csv", "a.xml", "a.tex", "a.json"}) {
    write(file, "## my notes\n");
    expect_refusal("report r.json --out " + file, "no report of assay's");
    EXPECT_EQ(text_of(file), "## my notes\n");
    write(file, "");
    for (const char* results : {"r.json", "passed.json", "r.json"})
      EXPECT_EQ(assay_with({"report", results, "--out", file}).code, 0) << file;
  }
  for (int time = 0; time < 2; ++time)
    EXPECT_EQ(assay("report r.json --format svg --out c").code, 0);
  write("c/roofline.svg", "<svg/>");
  expect_refusal("report r.json --format svg --out c", "no report of assay's");
}

TEST_F(ReportCommands, AnotherToolsJsonIsExit2ByName) {
  for (const auto& [cause, text] :
       {std::pair{"of nvbench", R"({"benchmarks": [{"name": "a", "states": []}]})"},
        {"of pytest-benchmark", R"({"machine_info": {}, "benchmarks": []})"},
        {"of pyperf", R"({"benchmarks": [{"runs": []}]})"},
        {"of hyperfine", R"({"results": [{"command": "ls"}]})"},
        {"of nanobench", R"x({"results": [{"median(elapsed)": 1}]})x"},
        {"of JMH", R"([{"primaryMetric": {}}])"},
        {"neither Google Benchmark nor assay", R"({"benchmarks": [{"name": "a", "ns": 1}]})"}}) {
    write("other.json", text);
    expect_refusal("compare other.json other.json", cause);
    expect_refusal("report other.json", cause);
  }
}

TEST_F(ReportCommands, CompareRepeatsTheVerdictsOfPairedFolders) {
  save("old/results.json", paired_side(std::vector(20, 1e-3)));
  save("new/results.json", paired_side(std::vector(20, 1.01e-3)));
  const Ran ran = assay("compare old new --format json");
  EXPECT_EQ(ran.code, 1);
  for (const char* part : {R"("threshold": 0.005)", R"("paired": true)", R"("pairs": 20)"})
    EXPECT_TRUE(contains(ran.out, part));
  EXPECT_EQ(assay("compare old new --threshold 3%").code, 0);
}

}  // namespace
}  // namespace assay::testing
