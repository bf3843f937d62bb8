// A slow built-in variant is spared the launches on the decoy, and gains nothing by that.
#include <algorithm>
#include <chrono>
#include <thread>
#include <utility>

#include "assay/register.hpp"
#include "bench/engine.hpp"
#include "bench/more_pairs.hpp"
#include "tests/support/support.hpp"

namespace assay::testing {
namespace {

constexpr std::chrono::duration<double> kWork{0.03};

void solve_negation(const Workload& workload, Expected& expected) {
  expected.value("y")[0] = -workload.input<float>("x")[0];
  expected.bound("y")[0] = 0;
}

const Register negation{Problem{
    .name = "slow_negation",
    .arrays = {{"x", Role::kIn, DType::kFloat32, {1}}, {"y", Role::kOut, DType::kFloat32, {1}}},
    .solve = solve_negation,
}};

CpuLaunch keeps_its_answer(Bind& bind) {
  return [x = bind.array<float>("x"), y = bind.array<float>("y"), last = HUGE_VALF]() mutable {
    if (std::exchange(last, *x) != *x) std::this_thread::sleep_for(kWork);
    *y = -*x;
  };
}

const Register keeper{{.problem = "slow_negation", .name = "keeper"}, keeps_its_answer};

TEST(Sampling, ASlowVariantThatKeepsItsAnswerGetsItsTrueTime) {
  const CaseResult result = examine({.problem = "slow_negation", .variants = {{"keeper"}}},
                                    Sampling{.samples = 3}, Machine("cpu"))
                                .at(0);
  ASSERT_EQ(result.samples_s.size(), 3U) << result.verdict.reason;
  EXPECT_GE(std::ranges::min(result.samples_s), kWork.count());
}

TEST(MorePairs, AreTakenWhileAStallHidesADoublingWhateverTheyCost) {
  std::vector<double> before_s(12, 1.0);
  const std::vector<double> after_s(12, 2.0);
  EXPECT_EQ(more_pairs(before_s, after_s, 0.005, 0), 0);
  EXPECT_EQ(more_pairs(before_s, before_s, 0.005, 0), 0);
  before_s[3] = 5;
  EXPECT_EQ(more_pairs(before_s, after_s, 0.005, 1e6), 12);
}

TEST(MorePairs, ForASmallChangeStopAtTheBudget) {
  const std::vector<double> before_s(12, 1.0);
  std::vector<double> after_s(12, 1.02);
  after_s[0] = after_s[1] = after_s[2] = 0.97;
  EXPECT_EQ(more_pairs(before_s, after_s, 0.005, 1), 12);
  EXPECT_EQ(more_pairs(before_s, after_s, 0.005, 4), 0);
}

}  // namespace
}  // namespace assay::testing
