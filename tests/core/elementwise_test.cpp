#include "validate/judge.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/workload.hpp"
#include "tests/support/support.hpp"
#include "validate/answer_key.hpp"
#include "validate/resolution.hpp"

namespace assay::testing {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

// An output of ones that must be within 0.25 of one, until a test changes any of the three.
struct Judging {
  explicit Judging(int rows = 3, int columns = 4)
      : problem{.arrays = {{"out", Role::kOut, DType::kFloat32, {rows, columns}}},
                .solve = [](const Workload&, Expected&) {}},
        expected(solve_workload({&problem})),
        output(DType::kFloat32, {rows, columns}) {
    std::ranges::fill(expected.value("out"), 1);
    std::ranges::fill(expected.bound("out"), 0.25);
    std::ranges::fill(output.as<float>(), 1.0F);
  }

  void set(int index, double got, double want = 1, double bound = 0.25) {
    output.set(index, got);
    expected.value("out")[index] = want;
    expected.bound("out")[index] = bound;
  }
  Verdict verdict() const { return judge_elements({&problem}, expected, {{"out", output}}); }

  Problem problem;
  Expected expected;
  Array output;
};

TEST(Judge, ReportsTheLargestShareOfEachElementsOwnBound) {
  Judging judging(30, 4);
  judging.set(2, 1.125);
  judging.set(7, 2, 1, 4);
  const Verdict verdict = judging.verdict();
  EXPECT_EQ(verdict.status, Status::kPass);
  EXPECT_EQ(verdict.bound_used, 0.5);
  EXPECT_EQ(verdict.unchecked, 1);
  EXPECT_EQ(verdict.max_abs_error, 1);
  EXPECT_EQ(verdict.max_ulp_error, 0x1p23);
}

// Long runs of ordinary elements are passed over at once, and must hide nothing.
TEST(Judge, OneElementCountsTheSameFarIntoAnOutputAsAtItsStart) {
  const auto verdict_with = [](int index, double got, double want, double bound) {
    Judging judging(1000, 1);
    judging.set(1, 1.0625);
    judging.set(index, got, want, bound);
    const Verdict verdict = judging.verdict();
    return std::tuple(verdict.status, verdict.bound_used, verdict.max_abs_error,
                      verdict.max_ulp_error, verdict.unchecked);
  };
  const double numbers[] = {0.0,   -0.0, 0x1p-149, 0x1p-9,    0.96875, 1,
                            1.125, 64,   64.125,   kInfinity, NAN};
  for (const double got : numbers) {
    for (const double want : numbers) {
      for (const double bound :
           {0.0, 0.0625, 0.25, 100.0, kInfinity, double{NAN}, kBitForBit, kAnything, -2.0}) {
        ASSERT_EQ(verdict_with(777, got, want, bound), verdict_with(0, got, want, bound))
            << got << " for " << want << " within " << bound;
      }
    }
  }
}

TEST(Judge, SpecialValuesPassOnlyWhereTheReferenceHasTheSame) {
  struct Element {
    double got, want, bound;
    bool passes;
  };
  const Element elements[] = {{1.25, 1, 0.25, true},
                              {1.25 + 0x1p-23, 1, 0.25, false},
                              {NAN, NAN, 0, true},
                              {NAN, 1, kInfinity, false},
                              {1, NAN, kInfinity, false},
                              {kInfinity, kInfinity, 0, true},
                              {-kInfinity, kInfinity, kInfinity, false},
                              {kInfinity, 1, kInfinity, false},
                              {1, kInfinity, kInfinity, false},
                              {kInfinity, 1e39, 1e32, true},
                              {kInfinity, 3.4e38, 1e36, true},
                              {kInfinity, 3.4e38, 1e32, false},
                              {-kInfinity, 1e39, 1e32, false},
                              {3.4e38, 1e39, 1e32, false},
                              {NAN, 1, kAnything, true},
                              {-0.0, 0, 0, true},
                              {0x1p-149, 0, 0, false},
                              {-0.0, -0.0, kBitForBit, true},
                              {-0.0, 0, kBitForBit, false},
                              {1 + 0x1p-23, 1, kBitForBit, false}};
  for (const auto& [got, want, bound, passes] : elements) {
    Judging judging;
    judging.set(5, got, want, bound);
    EXPECT_EQ(judging.verdict().status, passes ? Status::kPass : Status::kWrong)
        << got << " for " << want << " within " << bound;
  }
}

TEST(Judge, AFailureNamesTheCountTheWorstElementAndThePlace) {
  Judging judging;
  judging.set(3, 1.5);
  judging.set(11, 3);
  EXPECT_EQ(judging.verdict().reason,
            "out: 2 of 12 elements outside the bound, all in the last column; the worst is "
            "out[2, 3] = 3, expected 1, bound 0.25");
  EXPECT_EQ(judging.verdict().bound_used, 8);
}

TEST(Judge, SaysWhereTheBadElementsLie) {
  const std::pair<std::vector<int>, const char*> samples[] = {
      {{0, 3}, ", all in the first row;"},
      {{1, 10}, ", all in columns 1 to 2;"},
      {{4}, ", all in row 1 and the first column;"},
      {{0, 11}, ", spread over the array;"}};
  for (const auto& [indices, place] : samples) {
    Judging judging;
    for (const int index : indices) judging.set(index, 2);
    EXPECT_TRUE(contains(judging.verdict().reason, place));
  }
}

TEST(Judge, ThreadsMissNothingAndAgreeOnTheFirstOfEqualErrors) {
  Judging judging(300, 300);
  judging.set(299, 2);
  judging.set(300 * 300 - 1, 2);
  EXPECT_TRUE(contains(judging.verdict().reason, "2 of 90000 elements"));
  EXPECT_TRUE(contains(judging.verdict().reason, "the last column; the worst is out[0, 299]"));
}

TEST(Judge, ANanIsInfinitelyWrongAndSaysNothingOfItsCause) {
  Judging judging;
  judging.output.fill_bytes(0xFF);
  EXPECT_TRUE(contains(judging.verdict().reason, "nan, expected 1"));
  EXPECT_EQ(judging.verdict().bound_used, kInfinity);
}

TEST(Judge, ABoundThatZerosWouldMeetProvesNothingUnlessTheAnswerIsAboutZero) {
  Judging judging;
  std::ranges::fill(judging.expected.bound("out"), 1);
  EXPECT_EQ(judging.verdict().status, Status::kUnjudged);
  EXPECT_TRUE(contains(judging.verdict().reason, "zeros would pass"));
  judging.expected.scale = 1e6;
  EXPECT_EQ(judging.verdict().status, Status::kPass);
}

TEST(Judge, OverOnePercentOfWideBoundsProveNothingHoweverLargeOneValueIs) {
  Judging judging(10, 20);
  Workload workload{&judging.problem, {}, {{"in", Array::of<float>({1}, {1})}}};
  const auto verdict = [&] {
    return judge_elements(workload, judging.expected, {{"out", judging.output}});
  };
  judging.set(0, 0x1p100, 0x1p100, 1);
  judging.set(1, 0, 1, 3);
  judging.set(2, 0, 1, kInfinity);
  EXPECT_EQ(verdict().status, Status::kPass);
  EXPECT_EQ(verdict().unchecked, 2);
  judging.set(3, 0, 1, 3);
  EXPECT_TRUE(contains(verdict().reason, "says nothing about 3 of the 200 elements"));
}

TEST(Judge, TheRoundingNoiseBesideOnePeakIsJudged) {
  Judging judging(10, 20);
  for (int i = 0; i < 200; ++i) judging.set(i, 0, 1e-9, 1e-5);
  judging.set(7, 100, 100, 1e-5);
  EXPECT_EQ(judging.verdict().status, Status::kPass);
  EXPECT_EQ(judging.verdict().unchecked, 0);
}

TEST(Judge, AMarkSurvivesAClassThatScalesTheBounds) {
  Judging judging;
  judging.set(0, 5, 1, kAnything);
  judging.set(1, 1, 1, kBitForBit);
  const auto tripled = [](const Workload&, Expected& expected) {
    for (double& bound : expected.bound("out")) bound *= 3;
  };
  Expected wide = for_accuracy({&judging.problem}, judging.expected, {.widen = tripled});
  EXPECT_EQ(wide.bound("out")[0], kAnything);
  EXPECT_EQ(wide.bound("out")[1], kBitForBit);
  EXPECT_EQ(wide.bound("out")[2], 0.75);
}

TEST(Judge, AReferenceThatSkipsAValueOrABoundJudgesNothing) {
  Judging no_value;
  no_value.expected.values.at("out").fill_bytes(0xFF);
  no_value.output.fill_bytes(0xFF);
  EXPECT_EQ(no_value.verdict().status, Status::kUnjudged);
  Judging no_bound;
  no_bound.set(5, 1, 1, NAN);
  EXPECT_EQ(no_bound.verdict().status, Status::kUnjudged);
}

TEST(Judge, AnOutputIsJudgedInItsOwnTypeButNotInAnotherShape) {
  Judging judging(1, 1);
  judging.output = Array::of<double>({1, 1}, {1.25 + 1e-12});  // float32 would round it to pass
  EXPECT_EQ(judging.verdict().status, Status::kWrong);
  judging.output = Array::of<float>({1}, {1});
  EXPECT_EQ(judging.verdict().reason, "out has the shape (1,), expected (1, 1)");
}

TEST(Judge, AnOverflowOfTheOutputsTypePassesUnderAnyBound) {
  Judging judging(30, 4);
  judging.set(0, kInfinity, 1e39, kInfinity);
  EXPECT_NE(judging.verdict().status, Status::kWrong);
  judging.set(0, kInfinity, 1e38, kInfinity);
  EXPECT_EQ(judging.verdict().status, Status::kWrong);
}

TEST(Judge, TheResolutionIsTheTightestShareAndNoFinerThanTheType) {
  Judging judging;
  const auto resolution = [&] {
    return resolution_of({&judging.problem}, judging.expected).at("out");
  };
  judging.set(1, 0, 0, 0);
  judging.set(2, 0, 9, kAnything);
  judging.set(3, -8, -8, 0.5);
  EXPECT_EQ(resolution(), 0.0625);
  judging.set(4, 1, 1, 0);
  EXPECT_EQ(resolution(), 0x1p-24);
}

TEST(Judge, AFailureNamesTheFirstWiderClassThatItFits) {
  const auto within = [](double bound) {
    return [bound](const Workload&, Expected& expected) {
      expected.value("out")[0] = 1;
      expected.bound("out")[0] = bound;
    };
  };
  const Problem problem{
      .arrays = {{"out", Role::kOut, DType::kFloat32, {1}}},
      .solve = within(0.01),
      .accuracies = {{"f32"}, {"near", "", within(0.1)}, {"far", "", within(0.4)}}};
  AnswerKey key({&problem}, false);
  const auto explained = [&](float got) {
    return key.explain("f32", {{"out", Array::of<float>({1}, {got})}}, "why");
  };
  EXPECT_EQ(explained(1.25F), R"(it loses digits, and would pass with .accuracy = "far": why)");
  EXPECT_EQ(explained(2), "why");
}

TEST(Judge, IntegersMatchExactlyBeyondThePrecisionOfADouble) {
  const Problem problem{.arrays = {{"n", Role::kOut, DType::kInt64, {}}}};
  const auto holding = [](std::int64_t n) {
    return Arrays{{"n", Array::of<std::int64_t>({}, {n})}};
  };
  const Expected expected{.values = holding(1LL << 60)};
  EXPECT_EQ(judge_elements({&problem}, expected, holding(1LL << 60)).status, Status::kPass);
  EXPECT_TRUE(contains(judge_elements({&problem}, expected, holding((1LL << 60) + 1)).reason,
                       "n = 1152921504606846977, expected 1152921504606846976, exactly"));
}

}  // namespace
}  // namespace assay::testing
