// Kernel time, from merged repeats to tables and verdicts.
#include "base/text.hpp"
#include "reports/compare/writers.hpp"
#include "reports/csv.hpp"
#include "reports/html/html_report.hpp"
#include "reports/junit.hpp"
#include "reports/latex.hpp"
#include "reports/markdown.hpp"
#include "tests/results/made_up.hpp"

namespace assay::testing {
namespace {

std::string rendered_by(std::string (*writer)(const Report&), const Results& results) {
  const Series series = series_of(results);
  return writer(Report({&series, 1}));
}

// One process for each time. In microseconds.
Series traced_runs(const std::vector<double>& times, double busy, std::int64_t launches = 64) {
  std::vector<CaseResult> cases;
  for (const double time : times) {
    cases.push_back(traced_case("plain", time * 1e-6, busy * 1e-6));
    cases.back().launches = launches;
  }
  return repeats_of(cases);
}

std::string verdict_and_notes(const Series& before, const Series& after) {
  const ComparedCase one = compare_series(before, after, {}).cases.at(0);
  return std::string(change_name(one.change)) + ": " + join(one.notes, "; ");
}

TEST(KernelTime, RepeatsKeepOneEachAndTheKernelsOfTheMiddleOne) {
  const Series series = repeats_of({timed_case("plain", {9}), traced_case("plain", 9, 7),
                                    traced_case("plain", 9, 1), traced_case("plain", 9, 2)});
  EXPECT_EQ(series.busy_s.at(0), (std::vector{7.0, 1.0, 2.0}));
  const CaseResult& merged = series.results.cases.at(0);
  EXPECT_EQ(merged.busy_s, 2);
  EXPECT_EQ(merged.launches, 64);
  EXPECT_EQ(merged.kernels.at(0).time_s, 2);
  EXPECT_TRUE(repeats_of({traced_case("plain", 9, 7), case_with("plain", Status::kWrong)})
                  .busy_s.at(0)
                  .empty());
}

TEST(KernelTime, GetsAColumnAndANoteWhereACaseIsBoundByLaunches) {
  const Results results =
      results_of({traced_case("plain", 196e-6, 129e-6), traced_case("tuned", 100e-6, 97e-6)});
  for (const std::string& text : {terminal_table(results.context, results.cases, {}),
                                  rendered_by(markdown_report, results)}) {
    for (const char* part : {"kernel time", "129 µs", "97.0 µs", "bound by launches (plain): "})
      EXPECT_TRUE(contains(text, part));
  }
}

TEST(KernelTime, GetsNoColumnForTheTimersFloorOrASmallGap) {
  for (const double floor_s : {3e-6, 0.0}) {
    Results results =
        results_of({traced_case("tiny", 3.68e-6, 1.5e-6), traced_case("small", 12.1e-6, 9.65e-6),
                    traced_case("large", 1e-3, 0.85e-3)});
    results.context.gpu_ceilings.timer_floor_s = floor_s;
    const std::string table = terminal_table(results.context, results.cases, {});
    EXPECT_FALSE(contains(table, "kernel time"));
    EXPECT_FALSE(contains(table, "launches"));
  }
}

TEST(KernelTime, WellAboveTheTimeIsPointedOut) {
  const Results results = results_of({traced_case("plain", 1e-3, 2e-3)});
  const std::string table = terminal_table(results.context, results.cases, {});
  EXPECT_TRUE(contains(table, "2.00 ms"));
  EXPECT_TRUE(contains(table, "kernel time above the time: "));
}

TEST(KernelTime, ThePageListsTheKernelsLongestFirst) {
  Results results = results_of({traced_case("plain", 4e-3, 3e-3), traced_case("sloppy", 1, 0.777)});
  results.cases[1].verdict.status = Status::kWrong;
  results.cases[0].launches = 3;
  results.cases[0].kernels = {{"memset", 1, 1e-3, "", "", 0, 0, 1},
                              {"step<4>", 2, 2e-3, "16x16x1", "32x8x1", 24, 2000}};
  const std::string page = rendered_by(html_report, results);
  EXPECT_TRUE(contains(page, "all together</td><td>3</td><td>3.00 ms</td><td>75%</td>"));
  EXPECT_TRUE(contains(page,
                       "step&lt;4&gt;</td><td>2</td><td>2.00 ms</td><td>50%</td><td>16x16x1</td>"
                       "<td>32x8x1</td><td>24</td><td>2.00 kB</td><td></td></tr>\n<tr>"
                       "<td class=\"l\"></td><td class=\"l\">memset</td>"));
  EXPECT_FALSE(contains(page, "777 ms"));
  EXPECT_FALSE(contains(rendered_by(html_report, small_ladder()), ">Kernels<"));

  results.cases[0].kernels.assign(100, {"many", 2, 1e-5});
  EXPECT_TRUE(
      contains(rendered_by(html_report, results), "and 70 more</td><td>140</td><td>700 µs</td>"));
}

TEST(KernelTime, ThePageFoldsALongNameAndKeepsAllOfIt) {
  const auto page_with = [](const std::string& name) {
    Results results = results_of({traced_case("plain", 4e-3, 3e-3)});
    results.cases[0].kernels[0].name = name;
    return rendered_by(html_report, results);
  };
  EXPECT_TRUE(contains(page_with("void mine::(anonymous namespace)::step<(x::Y)1>(mine::Grid)"),
                       "<summary>step</summary><code>void mine::(anonymous namespace)::"
                       "step&lt;(x::Y)1&gt;(mine::Grid)</code>"));
  const std::string plain(100, 'k');
  EXPECT_TRUE(contains(page_with(plain), "<summary>" + plain.substr(0, 47) + "…</summary><code>" +
                                             plain + "</code>"));
  EXPECT_TRUE(contains(page_with("(" + plain), "<summary>(kkk"));
}

TEST(KernelTime, EndsARowOfTheCsv) {
  Results results = results_of({traced_case("plain", 4e-3, 3e-3), timed_case("tuned", {1})});
  results.context.no_kernel_time_reason = "no CUPTI";
  const std::vector<std::string> lines = split(rendered_by(csv_report, results), '\n');
  EXPECT_TRUE(lines.at(0).ends_with(",busy_s,launches,no_kernel_time_reason"));
  EXPECT_TRUE(lines.at(1).ends_with(",0.003,64,"));
  EXPECT_TRUE(lines.at(2).ends_with(",,,no CUPTI"));
}

TEST(KernelTime, WhyThereIsNoneIsSaidOnceAndOnlyOfGpuCases) {
  Results results = small_ladder();
  results.context.no_kernel_time_reason = "no CUPTI";
  const Series series = series_of(results);
  std::vector<std::string> outputs{terminal_header(results.context, {}) +
                                   terminal_table(results.context, results.cases, {}) +
                                   terminal_summary(results, {})};
  for (const auto writer : {html_report, markdown_report, junit_report, latex_report})
    outputs.push_back(rendered_by(writer, results));
  for (const std::string& format : comparison_formats())
    outputs.push_back(render_comparison(compare_series(series, series, {}), format, {}));
  for (const std::string& text : outputs)
    EXPECT_EQ(occurrences(text, "no kernel time: no CUPTI"), 1U) << text.substr(0, 80);

  EXPECT_EQ(merged_series("d", {small_ladder(), results}).results.context.no_kernel_time_reason,
            "no CUPTI");
  for (CaseResult& result : results.cases) result.on_gpu = false;
  EXPECT_FALSE(contains(terminal_summary(results, {}), "CUPTI"));
}

TEST(KernelTime, TellsSlowerKernelsFromWiderGaps) {
  const Series before = traced_runs({199, 200, 201}, 130);
  const auto against = [&](double time, double busy, std::int64_t launches = 64) {
    return verdict_and_notes(before, traced_runs({time - 1, time, time + 1}, busy, launches));
  };
  EXPECT_EQ(against(220, 149), "slower: slower kernels");
  EXPECT_EQ(against(220, 131), "slower: wider gaps between launches");
  EXPECT_EQ(against(220, 140), "slower: slower kernels and wider gaps");
  EXPECT_EQ(against(180, 110), "faster: faster kernels");
  EXPECT_EQ(against(140, 135, 4), "faster: narrower gaps between launches; launches: 64, then 4");
  EXPECT_EQ(against(201, 137), "same: ");
  EXPECT_EQ(verdict_and_notes(before, runs_of({220e-6, 220e-6, 220e-6})), "slower: ");
  EXPECT_EQ(verdict_and_notes(traced_runs({100}, 97, 1), traced_runs({125}, 97, 1)), "slower: ");

  const Series after = traced_runs({219, 220, 221}, 131.3);
  const Comparison comparison = compare_series(before, after, {});
  EXPECT_TRUE(contains(comparison_markdown(comparison), "| +1.0% | 3, 3 | wider gaps between"));
  EXPECT_TRUE(contains(comparison_json(comparison), R"("cause": "gaps")"));
}

TEST(KernelTime, DecidesBelowTheFloorOfAMicrosecondAndBetweenSingleProcesses) {
  for (const std::size_t processes : {1, 3}) {
    const auto runs = [&](double time, double busy) {
      return traced_runs(std::vector(processes, time), busy, 1);
    };
    EXPECT_EQ(verdict_and_notes(runs(3.5, 0.45), runs(4.45, 1.35)), "slower: slower kernels");
    EXPECT_EQ(verdict_and_notes(runs(4.45, 1.35), runs(3.5, 0.45)), "faster: faster kernels");
    EXPECT_EQ(verdict_and_notes(runs(3.5, 0.45), runs(4.45, 0.5)), "inconclusive: ");
  }
  EXPECT_EQ(verdict_and_notes(traced_runs({200}, 190), traced_runs({212}, 202)),
            "slower: slower kernels");
  EXPECT_EQ(verdict_and_notes(traced_runs({200}, 130), traced_runs({214}, 132)),
            "inconclusive: wider gaps between launches");
}

TEST(KernelTime, SettlesWhatOneNoisyProcessLeavesOpen) {
  const Series before = traced_runs({200, 200, 420}, 130);
  EXPECT_EQ(verdict_and_notes(before, traced_runs({400, 400, 400}, 330)), "slower: slower kernels");
  EXPECT_EQ(verdict_and_notes(before, traced_runs({400, 400, 400}, 130)),
            "inconclusive: wider gaps between launches");
  // 4% of the kernel time is under 3% of the time.
  EXPECT_EQ(verdict_and_notes(before, traced_runs({207, 207, 207}, 135.2)),
            "inconclusive: slower kernels");
}

}  // namespace
}  // namespace assay::testing
