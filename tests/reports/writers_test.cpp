// Each format of `assay report`.

#include "base/files.hpp"
#include "base/text.hpp"
#include "reports/charts/charts.hpp"
#include "reports/csv.hpp"
#include "reports/gbench.hpp"
#include "reports/html/html_report.hpp"
#include "reports/junit.hpp"
#include "reports/latex.hpp"
#include "reports/markdown.hpp"
#include "reports/reproduce.hpp"
#include "results/doubts.hpp"
#include "results/gbench_file.hpp"
#include "tests/results/made_up.hpp"

namespace assay::testing {
namespace {

using Writer = std::string (*)(const Report&);

std::string written(Writer writer, Results results) {
  const Series series = series_of(std::move(results));
  return writer(Report({&series, 1}));
}

std::string all_charts(const Report& report) {
  std::string text;
  for (const ChartFile& file : chart_files(report)) text += file.svg;
  return text;
}

std::string gbench_of(const Report& report) { return series_gbench_json(report.series[0]); }

const std::map<std::string, Writer> kWriters{
    {"html", html_report},   {"md", markdown_report}, {"csv", csv_report},  {"junit", junit_report},
    {"latex", latex_report}, {"svg", all_charts},     {"gbench", gbench_of}};

TEST(EveryFormat, SaysWhatLooksTooGood) {
  Results doubtful = small_ladder();
  CaseResult& tuned = doubtful.cases[1];
  tuned.work.bytes *= 3;
  tuned.verdict.bound_used = 0.6;
  tuned.late_gates = 1;
  for (const auto& [name, writer] : kWriters) {
    const std::string plain = written(writer, small_ladder());
    const std::string text = written(writer, doubtful);
    for (const char* doubt :
         {"the cache cannot explain", "over half its bound", "the gate timed out in 1 of 3"}) {
      EXPECT_TRUE(contains(text, doubt)) << name;
      EXPECT_FALSE(contains(plain, doubt)) << name;
    }
  }
}

TEST(Doubts, TheLastWritesMayStillBeInTheCache) {
  Results results = small_ladder();
  CaseResult& tuned = results.cases[1];
  const Ceilings& ceilings = results.context.gpu_ceilings;
  tuned.working_set_bytes = 3 * ceilings.cache_bytes;
  tuned.work.bytes = ceilings.copy_bytes_per_s * tuned.time_s + 0.2 * ceilings.cache_bytes;
  EXPECT_GT(case_figures(results.context, tuned, nullptr).limit.value().share, 1.005);
  EXPECT_TRUE(doubts_about(results.context, tuned).empty());
  tuned.work.bytes += ceilings.cache_bytes;
  EXPECT_EQ(doubts_about(results.context, tuned).size(), 1U);
}

TEST(Doubts, TheCacheExplainsMemoryButNotArithmetic) {
  Results results = small_ladder();
  CaseResult& tuned = results.cases[1];
  tuned.work.bytes *= 3;
  tuned.working_set_bytes = 1e6;
  EXPECT_TRUE(doubts_about(results.context, tuned).empty());
  tuned.work.fp32_instructions = 2.2e10;
  EXPECT_EQ(doubts_about(results.context, tuned).size(), 1U);
}

TEST(EveryFormat, ShowsNoTimeForACaseThatDidNotPass) {
  for (const auto& [name, writer] : kWriters) {
    for (const Status status : {Status::kWrong, Status::kUnjudged, Status::kSkipped}) {
      Results results = small_ladder();
      results.cases[2].verdict.status = status;
      const std::string text = written(writer, results);
      EXPECT_TRUE(contains(text, "tuned")) << name;
      for (const char* time : {"777 ms", "0.777", "777000000"})
        EXPECT_FALSE(contains(text, time)) << name;
    }
  }
}

TEST(EveryFormat, LabelsAPlainToleranceAndAWarning) {
  Results results = small_ladder();
  results.cases[1].plain_tolerance = "rtol 0.001";
  results.context.warnings = {"a debug build"};
  for (const auto& [name, writer] : kWriters) {
    EXPECT_TRUE(contains(written(writer, results), "rtol 0.001")) << name;
    EXPECT_TRUE(contains(written(writer, results), "a debug build")) << name;
  }
}

TEST(EveryFormat, ShowsThatARunIsIncomplete) {
  Results results = small_ladder();
  results.context.complete = false;
  for (const auto& [name, writer] : kWriters) {
    const char* sign = name == "csv" ? ",false,,,false,,,\n" : "incomplete";
    if (name == "gbench") sign = "\"assay_complete\":false";
    EXPECT_TRUE(contains(written(writer, results), sign)) << name;
    EXPECT_FALSE(contains(written(writer, small_ladder()), sign)) << name;
  }
}

TEST(Sources, ReportsGiveTheUsersCommitInPlaceOfAssays) {
  Results results = small_ladder();
  results.context.commit = "ours";
  EXPECT_TRUE(contains(written(markdown_report, results), "Card, commit ours"));
  results.context.sources = {{"a.cu", "theirs", true}, {"b.cu", "theirs", true}};
  for (const Writer writer : {html_report, markdown_report, latex_report, gbench_of}) {
    EXPECT_TRUE(contains(written(writer, results), "commit theirs with uncommitted changes"));
    EXPECT_FALSE(contains(written(writer, results), "commit ours"));
  }
  EXPECT_TRUE(contains(written(csv_report, results), ",theirs,true,"));
  results.context.sources = {{"a.cu", "theirs"}, {"b.cu"}};
  EXPECT_TRUE(
      contains(written(markdown_report, results), "commit theirs for a.cu, no commit for b.cu"));
}

TEST(EveryFormat, DrawsNothingUndefinedForZeroOrHugeTimes) {
  const Results extreme =
      results_of({timed_case("plain", {0, 0, 0}), timed_case("tuned", {0, 1e-300, 1e300}),
                  timed_case("plain", {1e300}, 0)});
  for (const auto& [name, writer] : kWriters) {
    EXPECT_FALSE(contains(written(writer, extreme), "nan")) << name;
    EXPECT_FALSE(contains(written(writer, results_of({})), "nan")) << name;
  }
}

TEST(EveryFormat, ThoseOfMarkupEscapeHostileText) {
  for (const Writer writer : {html_report, junit_report, all_charts}) {
    const std::string text = written(writer, hostile_ladder());
    EXPECT_TRUE(contains(
        text, "&lt;script&gt;alert(&quot;x&quot;)&lt;/script&gt; a|b 50%_x {{body}} $&amp;"));
    for (const char* raw : {"<script>alert", "\x1b", "\xff"}) EXPECT_FALSE(contains(text, raw));
  }
}

TEST(Markdown, OpensWithTheVerdictAndKeepsTextAsText) {
  const std::string text = written(markdown_report, small_ladder());
  EXPECT_TRUE(text.starts_with("## 1 of 3 cases failed\n"));
  EXPECT_TRUE(contains(text,
                       "| sum | f32 | **tuned** | 2.00 ms | 500 k items/s | 2.00× over plain | "
                       "50% mem | count=1000 |\n"));
  EXPECT_EQ(markdown_text("<b> a|b 50%_x soa_vector `c`\n[l](u) &lt;"),
            R"(&lt;b&gt; a\|b 50%\_x soa_vector \`c\` \[l\](u) &amp;lt;)");
  EXPECT_EQ(markdown_text("1. one"), "1\\. one");
  EXPECT_EQ(markdown_text("- 1.5"), "\\- 1.5");
  EXPECT_FALSE(contains(written(markdown_report, hostile_ladder()), "a|b"));
}

TEST(Summary, RanksWithinAnAccuracyClassAndAnElementType) {
  Results results = results_of({});
  const auto add = [&](const std::string& variant, double time_s, std::int64_t count,
                       const std::string& type, const std::string& accuracy) {
    CaseResult& result = results.cases.emplace_back(timed_case(variant, {time_s}, count));
    result.id += "/" + type;
    result.params["dtype"] = result.params["out"] = type;
    result.accuracy = accuracy;
  };
  add("plain", 4e-3, 1000, "float32", "f32");
  add("tuned", 2e-3, 1000, "float32", "f32");
  add("rough", 1e-3, 1000, "float32", "tf32");
  add("plain", 8e-3, 2000, "float32", "f32");
  add("tuned", 5e-3, 2000, "float32", "f32");
  add("plain", 1e-3, 500, "bfloat16", "f32");
  add("tuned", 2e-3, 500, "bfloat16", "f32");
  EXPECT_TRUE(contains(
      written(markdown_report, results),
      ":-- |\n"
      "| sum | float32 | f32 | **tuned** | 5.00 ms | 400 k items/s | 1.60× over plain | 40% mem | "
      "count=2000 float32 |\n"
      "| sum | float32 | tf32 | **rough** | 1.00 ms | 1.00 M items/s | 4.00× over plain (f32) | "
      "100% mem | count=1000 float32 |\n"
      "| sum | bfloat16 | f32 | **plain** | 1.00 ms | 500 k items/s | the baseline | 50% mem | "
      "count=500 bfloat16 |\n\n"));
  const std::string page = written(html_report, results);
  for (const char* heading : {"fastest in f32: tuned, 2.00 ms", "fastest in tf32: rough, 1.00 ms",
                              "fastest: tuned, 5.00 ms"}) {
    EXPECT_TRUE(contains(page, heading));
  }
}

TEST(Summary, AWarningNamesItsCasesAndCountsThoseLeftOut) {
  Results results = results_of({});
  for (const char* variant : {"a", "b", "c", "d", "e"})
    results.cases.emplace_back(timed_case(variant, {1}, 1)).warnings = {"hot"};
  results.cases[4].warnings.emplace_back("shared");
  for (const Writer writer : {html_report, markdown_report}) {
    const std::string text = written(writer, results);
    EXPECT_TRUE(contains(text, "hot (sum/a/count=1, sum/b/count=1, sum/c/count=1 and 2 more)"));
    EXPECT_TRUE(contains(text, "shared (sum/e/count=1)"));
  }
}

TEST(Csv, HasPlainUnitsUnderDocumentedColumns) {
  const std::vector<std::string> lines = split(written(csv_report, small_ladder()), '\n');
  ASSERT_EQ(lines.size(), 5U);
  const std::vector<std::string> heads = split(lines[0], ',');
  const std::string manual = read_file(source_path("docs/reports.md"), 1 << 20);
  std::map<std::string, std::string> tuned;
  for (std::size_t i = 0; i < heads.size(); ++i) {
    tuned[heads[i]] = split(lines[2], ',').at(i);
    EXPECT_TRUE(contains(manual, "`" + heads[i] + "`"));
  }
  EXPECT_EQ(tuned["time_s"], "0.002");
  EXPECT_EQ(tuned["rate_per_s"], "500000");
  EXPECT_EQ(tuned["speedup"], "2");
  EXPECT_EQ(tuned["limit_share"], "0.5");
  EXPECT_EQ(split(lines[3], ',').size(), heads.size());
}

TEST(Csv, AFormulaStaysText) {
  const std::string text = written(csv_report, hostile_ladder());
  EXPECT_TRUE(contains(text, R"(,"'=1+1 <script>alert(""x"")</script> a|b)"));
  EXPECT_FALSE(contains(text, "\"=1"));
  EXPECT_EQ(occurrences(text, "\n"), 4U);
}

TEST(Junit, TellsFailuresFromErrorsAndSkips) {
  Results results = small_ladder();
  results.cases.push_back(case_with("hangs", Status::kTimeout));
  results.cases.push_back(case_with("declines", Status::kSkipped));
  results.context.shards = 2;
  const std::string text = written(junit_report, results);
  EXPECT_TRUE(contains(text, R"(tests="6" failures="1" errors="2" skipped="1")"));
  EXPECT_TRUE(contains(text, R"(name="sum/tuned/count=1000" time="0.002000000">)"));
  EXPECT_TRUE(contains(text, R"(<failure type="wrong" message="the reason of sloppy">)"
                             "the reason of sloppy\n</failure>"));
  EXPECT_TRUE(contains(text, ">the reason of hangs\n</error>"));
  EXPECT_TRUE(contains(text, "missing: shard 1 of 2"));
}

TEST(Latex, EscapesWhatTexWouldRun) {
  Results results = small_ladder();
  results.cases[0].variant = "[50%_x] a|b&\\end é日";
  const std::string text = written(latex_report, results);
  EXPECT_TRUE(contains(
      text, R"({[}50\%\_x{]} a\textbar{}b\&\textbackslash{}end é{[}U+65E5{]} & f32 & pass)"));
  EXPECT_TRUE(contains(text, "\\begin{tabular}{lllrrrrr}\n"));
}

TEST(Gbench, HoldsEachSampleAndTheAggregates) {
  const std::string text = written(gbench_of, small_ladder());
  const std::vector<CaseResult> cases =
      results_from_gbench(text, "g.json").value_or(Results{}).cases;
  ASSERT_EQ(cases.size(), 2U);
  EXPECT_EQ(cases[0].samples_s, (std::vector{3e-3, 4e-3, 5e-3}));
  EXPECT_TRUE(
      contains(text, R"("aggregate_name":"median","aggregate_unit":"time","real_time":4000000,)"));
  EXPECT_TRUE(
      contains(text, R"("aggregate_name":"cv","aggregate_unit":"percentage","real_time":0.25,)"));
}

TEST(Html, ShowsIdeasCountersAndCommands) {
  Results results = small_ladder();
  EXPECT_FALSE(contains(written(html_report, results), "Hardware counters"));
  results.cases[0].counters = Counters{.kernels = 8,
                                       .capped = true,
                                       .dram_bytes = 3e9,
                                       .model_bytes = 2e9,
                                       .limiter = "waits on DRAM",
                                       .cache_note = "each began cold"};
  results.cases[1].counters = Counters{.kernels = 1, .dram_bytes = 2e9};
  const std::string page = written(html_report, results);
  for (const char* part : {"the idea of tuned", "<td>3.00 GB</td><td>2.00 GB</td>",
                           "<td>1.50×</td>", "<td>first 8</td>", "waits on DRAM", "each began cold",
                           "assay run sum/tuned --set count=1000\n"}) {
    EXPECT_TRUE(contains(page, part));
  }
}

TEST(Html, ALargeReportStartsFolded) {
  Results results = results_of({});
  for (int count = 1; count <= 700; ++count)
    results.cases.push_back(timed_case("plain", {1}, count));
  const std::string page = written(html_report, results);
  EXPECT_EQ(occurrences(page, "<details class=\"workload\">"), 700U);
  EXPECT_EQ(occurrences(page, "<details class=\"group\">"), 7U);
}

TEST(SeveralSeries, AreLabelledAndPairedByVariant) {
  Results other = results_of({timed_case("tuned", {8e-3})});
  other.context.device = "Other";
  const std::vector all{series_of(small_ladder()), series_of(other), series_of(small_ladder())};
  const Report report(all);
  EXPECT_EQ(report.labels, (std::vector<std::string>{"made-up", "Other", "made-up #3"}));
  const Entry& entry = report.problems.at(0).workloads.at(0).at(3);  // after two plain and a tuned
  EXPECT_EQ(entry.series_label, "Other");
  EXPECT_EQ(entry.over_first_series, 0.25);
  EXPECT_FALSE(entry.figures.speedup);  // its own series has no baseline
}

TEST(Reproduce, CarriesPluginsTuningAndConditionsAsSingleWords) {
  CaseResult result = tuned_case({"warp", "BLOCK=128,ITEMS=4"});
  result.params["steps"] = std::int64_t{64};  // not in the id, so a default
  result.input = "a b; rm";
  result.seed = 7;
  result.cache_mode = "warm";
  EXPECT_EQ(
      reproduce_command({.command = R"(assay run --with 'it'\''s.cu' -DN=$(x) --out o)"}, result),
      R"(assay run sum/warp --with 'it'\''s.cu' '-DN=$(x)' --tune BLOCK=128 --tune ITEMS=4 )"
      "--set count=1000 --input 'a b; rm' --seed 7 --warm");
}

}  // namespace
}  // namespace assay::testing
