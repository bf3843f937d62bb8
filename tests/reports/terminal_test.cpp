#include "reports/terminal.hpp"

#include "base/text.hpp"
#include "reports/columns.hpp"
#include "reports/progress.hpp"
#include "tests/results/made_up.hpp"

namespace assay::testing {
namespace {

std::string table_of(const Results& results) {
  return terminal_table(results.context, results.cases, {});
}

TEST(Terminal, ALadderShowsEveryFigureAndNoTimeForAFailure) {
  Results results = small_ladder();
  results.cases[0].samples_s = {3.2e-3, 4e-3, 4.8e-3};
  EXPECT_EQ(table_of(results),
            "sum count=1000  (rate in k items/s, speed-up over plain)\n"
            "  variant  class  verdict  bound     time  spread  rate  speed-up           limit\n"
            "  plain    f32    pass      0.25  4.00 ms    ±10%   250  1.00×            25% mem\n"
            "* tuned    f32    pass      0.25  2.00 ms    ±11%   500  2.00× 1.28–3.00  50% mem\n"
            "  sloppy   f32    wrong     0.25\n"
            "  wrong (sloppy): the reason of sloppy\n\n");
}

TEST(Terminal, NotesNameTheirVariantsUnlessTheyHoldForAll) {
  Results results = small_ladder();
  results.context.warnings = {"a debug build"};
  results.cases[0].plain_tolerance = results.cases[1].plain_tolerance = "rtol 1e-3";
  results.cases[1].gated = false;
  const std::string table = table_of(results);
  EXPECT_TRUE(contains(table, "  warning: a debug build\n"));
  EXPECT_TRUE(contains(table, "  plain tolerance (plain, tuned): rtol 1e-3\n"));
  EXPECT_TRUE(contains(table, "  ungated (tuned): "));
}

TEST(Terminal, TheWantOfAGpuIsSaidOnceInTheSummary) {
  Results results = results_of({case_with("plain", Status::kSkipped), timed_case("cpu", {1})});
  results.context.no_gpu_reason = "the reason of plain";
  results.context.complete = false;
  EXPECT_FALSE(contains(table_of(results), "skipped"));
  EXPECT_EQ(terminal_summary(results, {}),
            "Skipped 1 GPU case: the reason of plain\n"
            "2 cases: 1 passed, 1 skipped; the run is incomplete\n");
}

TEST(Terminal, ASolutionIsRightOnEveryWorkloadAndFasterByTheGeometricMean) {
  Results results = results_of({});
  const auto add = [&](const char* variant, double first_s, double second_s) {
    for (const int count : {1, 2}) {
      CaseResult& one =
          results.cases.emplace_back(timed_case(variant, {count == 1 ? first_s : second_s}, count));
      one.is_solution = one.variant != one.baseline;
    }
  };
  add("plain", 1, 100);
  add("faster", 0.25, 200);
  add("slower", 4, 50);
  add("wrong_once", 0.1, 1);
  results.cases.back().verdict.status = Status::kWrong;
  add("declines_once", 0.1, 1);
  results.cases.back().verdict.status = Status::kSkipped;
  EXPECT_TRUE(
      contains(terminal_summary(results, {}),
               "2 of 4 solutions right (50%), 1 right and faster than the baseline (25%)\n"));
  results.cases.back().on_gpu = true;
  results.context.no_gpu_reason = "there is no driver";
  EXPECT_TRUE(contains(terminal_summary(results, {}), "3 of 4 solutions right"));
}

TEST(Terminal, ValidationCountsVerdictsByVariant) {
  const Results results = results_of({timed_case("plain", {1}, 1), timed_case("plain", {1}, 2),
                                      case_with("plain", Status::kTimeout)});
  const std::string table = terminal_validation(results.context, results.cases, {});
  EXPECT_TRUE(contains(table, "sum  (3 workloads)\n"));
  EXPECT_TRUE(contains(table, "  plain    f32       2        1                    0.25\n"));
}

TEST(Terminal, HostileTextCannotSteerItOrWidenIt) {
  const std::string table = table_of(hostile_ladder());
  EXPECT_FALSE(contains(table, "\x1b"));
  EXPECT_FALSE(contains(table, "\xff"));
  for (const std::string& line : split(table, '\n'))
    EXPECT_LE(display_width(line), kPageWidth) << line;
}

TEST(Terminal, ColumnsThatDoNotFitMoveBelow) {
  const std::vector<Column> columns{{"name", Align::kLeft, {{"日本"}}},
                                    {"blank", Align::kLeft, {{""}}},
                                    {"first", Align::kRight, {{"1"}}},
                                    {"second", Align::kRight, {{"2"}}}};
  EXPECT_EQ(aligned_columns(columns, false, 16),
            "name  first\n日本      1\n\nname  second\n日本       2\n");
}

TEST(Terminal, TheTimeLeftFollowsThePaceSoFar) {
  const std::vector costs{1.0, 2.0, 3.0};
  EXPECT_FALSE(time_left_s(costs, 0, 0, 5));
  EXPECT_DOUBLE_EQ(time_left_s(costs, 1, 10, 5).value_or(0), 45);
}

}  // namespace
}  // namespace assay::testing
