// A slow built-in variant is spared the launches on the decoy, and gains nothing by that.
#include <algorithm>
#include <chrono>
#include <thread>
#include <utility>

#include "bench/more_pairs.hpp"
#include "bench/timing.hpp"
#include "core/register.hpp"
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

TEST(Sampling, ASlowBuiltInVariantThatKeepsItsAnswerGetsItsTrueTime) {
  const auto host = make_host_executor();
  const Assignment assignment{.problem = "slow_negation"};
  Examination examination(assignment, {host.get()},
                          {[](Activity, std::string_view, std::string_view) {}});
  const Sampling sampling{.samples = 3};
  std::vector<Candidate> candidates;
  candidates.push_back(admit_for_timing(examination, "keeper", sampling));
  time_candidates(examination, candidates, sampling, nullptr);

  const CaseResult& result = candidates[0].result;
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
