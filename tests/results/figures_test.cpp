// Order statistics, and the figures that reports derive.
#include "results/figures.hpp"

#include <numeric>

#include "reports/wording.hpp"
#include "results/doubts.hpp"
#include "tests/results/made_up.hpp"

namespace assay::testing {
namespace {

std::vector<double> one_to(int count) {
  std::vector<double> values(count);
  std::iota(values.rbegin(), values.rend(), 1);
  return values;
}

TEST(Stats, QuantilesInterpolateBetweenRanks) {
  EXPECT_EQ(median({9, 1, 5}), 5);
  EXPECT_EQ(median({4, 1, 3, 2}), 2.5);
  EXPECT_EQ(quantile({7}, 0.9), 7);
  EXPECT_EQ(interquartile_range(one_to(4)).low, 1.75);
  EXPECT_EQ(interquartile_range(one_to(4)).high, 3.25);
  EXPECT_THROW(median({}), std::logic_error);
}

TEST(Stats, TheMediansIntervalHasTheRanksOfTheSignTest) {
  for (const auto& [count, rank] : {std::pair{3, 1}, {6, 1}, {10, 2}, {20, 6}, {100, 40}}) {
    EXPECT_EQ(median_interval(one_to(count)).low, rank) << count;
    EXPECT_EQ(median_interval(one_to(count)).high, count + 1 - rank) << count;
  }
  // 2^-10000 underflows. The normal approximation gives n/2 - 1.96 sqrt(n)/2.
  EXPECT_NEAR(median_interval(one_to(10'000)).low, 4902, 1);
}

TEST(CaseFigures, TensorWorkIsLimitedByItsOwnUnit) {
  Results results = results_of({timed_case("plain", {4e-3})});
  results.cases[0].work.unit_flops = {{"tensor16", 6e11}};
  const Limit unmeasured = case_figures(results.context, results.cases[0], nullptr).limit.value();
  EXPECT_EQ(limit_text(unmeasured), ">25% mem");
  results.context.gpu_ceilings.unit_flops_per_s = {{"tensor16", 2e14}, {"tf32", 1e14}};
  const Limit limit = case_figures(results.context, results.cases[0], nullptr).limit.value();
  EXPECT_DOUBLE_EQ(limit.share, 0.75);
  EXPECT_EQ(limit.set_by, Limiter::kArithmetic);
}

TEST(CaseFigures, ACpuCaseThatBeatsItsCeilingHasNoLimitAndIsNotDoubted) {
  Results results = results_of({timed_case("plain", {2e-3}), timed_case("tuned", {0.9e-3})});
  results.context.cpu_ceilings = results.context.gpu_ceilings;
  for (CaseResult& result : results.cases) result.on_gpu = false;
  EXPECT_DOUBLE_EQ(case_figures(results.context, results.cases[0], nullptr).limit.value().share,
                   0.5);
  EXPECT_FALSE(case_figures(results.context, results.cases[1], nullptr).limit);
  EXPECT_TRUE(doubts_about(results.context, results.cases[1]).empty());
}

TEST(CaseFigures, FollowFromTheTimeTheWorkAndTheCeilings) {
  Results results = small_ladder();
  results.cases[1].bytes_moved = 1.5e9;
  const Figures tuned = all_figures(results.context, results.cases)[1];
  EXPECT_DOUBLE_EQ(tuned.rates.at(0).per_s, 5e5);
  EXPECT_NEAR(tuned.spread.value_or(0), (2.25 - 1.8) / 2 / 2, 1e-12);
  const Speedup speedup = tuned.speedup.value_or(Speedup{});
  EXPECT_DOUBLE_EQ(speedup.ratio, 2);
  EXPECT_DOUBLE_EQ(speedup.interval.value_or(Interval{}).low, 3 / 2.5);
  EXPECT_DOUBLE_EQ(speedup.interval.value_or(Interval{}).high, 5 / 1.6);
  EXPECT_DOUBLE_EQ(tuned.limit.value_or(Limit{}).share, 0.5);
  EXPECT_DOUBLE_EQ(tuned.bandwidth_share.value_or(0), 0.75);
  EXPECT_FALSE(tuned.cached);
}

TEST(CaseFigures, TheLargestTermSetsTheLimitAndSharesAreNotClamped) {
  CaseResult result = timed_case("plain", {2e-3});
  result.work.fp64_instructions = 3e9;
  result.working_set_bytes = 9e7;
  const Figures figures = case_figures(results_of({}).context, result, nullptr);
  EXPECT_EQ(figures.limit.value_or(Limit{}).set_by, Limiter::kArithmetic);
  EXPECT_DOUBLE_EQ(figures.limit.value_or(Limit{}).share, 1.5);
  EXPECT_TRUE(figures.cached);
  result.on_gpu = false;  // whose ceilings were not measured
  EXPECT_FALSE(case_figures(results_of({}).context, result, nullptr).limit);
}

TEST(CaseFigures, NeitherAFailedCaseNorAnotherWorkloadServesAsBaseline) {
  const Results results = results_of({case_with("plain", Status::kWrong),
                                      timed_case("plain", {1}, 5), timed_case("tuned", {2e-3})});
  const std::vector<Figures> figures = all_figures(results.context, results.cases);
  EXPECT_TRUE(figures[0].rates.empty());
  EXPECT_FALSE(figures[0].limit);
  EXPECT_FALSE(figures[2].speedup);
  EXPECT_EQ(fastest(results.cases), &results.cases[2]);
}

}  // namespace
}  // namespace assay::testing
