// Tracked numbers, against what float32 really does.
#include "assay/bounds.hpp"

#include <algorithm>

#include "core/workload.hpp"
#include "tests/support/support.hpp"
#include "validate/judge.hpp"

namespace assay::testing {
namespace {

template <class T>
T long_formula(T a, T b, T c) {
  using std::abs, std::cos, std::exp, std::log, std::max, std::sin, std::sqrt, std::tanh;
  return (exp(a - b) * sin(c * a) + log(abs(b) + T(2))) / sqrt(c * c + T(1)) - max(tanh(a), cos(b));
}

TEST(Tracked, CoversTheErrorOfFloat32WithoutBeingFarAboveIt) {
  Rng rng(3);
  double most_used = 0;
  for (int i = 0; i < 20000; ++i) {
    const auto draw = [&] { return static_cast<float>(rng.uniform(-3, 3)); };
    const float a = draw();
    const float b = draw();
    const float c = draw();
    const auto tracked = long_formula<Tracked<float>>(a, b, c);
    ASSERT_DOUBLE_EQ(tracked.value, long_formula<double>(a, b, c));
    most_used =
        std::max(most_used, std::abs(long_formula(a, b, c) - tracked.value) / tracked.error);
  }
  EXPECT_LE(most_used, 1);
  EXPECT_GT(most_used, 0.2);
}

TEST(Tracked, CoversItsFurtherFunctionsToo) {
  const auto formula = []<class T>(T a, T b) {
    using std::erf, std::expm1, std::log1p, std::pow;
    const T square = a * a + T(0.5);
    if constexpr (std::is_floating_point_v<T>) {
      return erf(a - b) + 1 / std::sqrt(square) + log1p(b * b) * expm1(a * b / T(4)) +
             pow(square, b);
    } else {
      return erf(a - b) + rsqrt(square) + log1p(b * b) * expm1(a * b / T(4)) + pow(square, b);
    }
  };
  Rng rng(7);
  double most_used = 0;
  for (int i = 0; i < 20000; ++i) {
    const auto a = static_cast<float>(rng.uniform(-3, 3));
    const auto b = static_cast<float>(rng.uniform(-3, 3));
    const Tracked tracked = formula(Tracked<float>(a), Tracked<float>(b));
    ASSERT_DOUBLE_EQ(tracked.value, formula(double{a}, double{b}));
    most_used = std::max(most_used, std::abs(formula(a, b) - tracked.value) / tracked.error);
  }
  EXPECT_LE(most_used, 1);
  EXPECT_GT(most_used, 0.15);
  EXPECT_EQ(pow(Tracked<float>(-2), 3).value, -8);
  EXPECT_EQ(Tracked<float>(1.3).rounded_to(DType::kBFloat16).error, 0x1p-8);
}

TEST(TrackedOutput, AQuantiserMayBreakATieEitherWayButNotUseAnotherScale) {
  const std::vector<float> xs{0.25F, 0.26F, 12.6F, -3.33F};  // the first is a tie
  const Problem problem{.arrays = {{"q", Role::kOut, DType::kInt8, {4}}},
                        .solve = [&](const Workload& workload, Expected& expected) {
                          const TrackedOutput q(workload, expected, "q");
                          for (int i = 0; i < 4; ++i)
                            q.set(i, Tracked<float>(xs[i]) / Tracked<float>(0.1).rounded());
                        }};
  const Expected expected = solve_workload({&problem});
  const auto status = [&](const std::vector<std::int8_t>& q) {
    return judge_elements({&problem}, expected, {{"q", Array::of<std::int8_t>({4}, q)}}).status;
  };
  EXPECT_EQ(status({2, 3, 126, -33}), Status::kPass);
  EXPECT_EQ(status({3, 3, 126, -33}), Status::kPass);
  EXPECT_EQ(status({4, 3, 126, -33}), Status::kWrong);
  EXPECT_EQ(status({1, 3, 126, -33}), Status::kWrong);
  EXPECT_EQ(status({3, 3, 127, -33}), Status::kWrong);  // 128 / 127 times too large
}

TEST(Tracked, HasNoBoundForADivisorThatMayBeZero) {
  EXPECT_EQ((Tracked<float>(1) / Tracked<float>(1e-9, 2e-9)).error, HUGE_VAL);
}

TEST(Tracked, CountsUnderflow) { EXPECT_GE((Tracked<float>(0x1p-100) * 0x1p-100).error, 0x1p-200); }

// The verdict on `formula` in float32 over these inputs, after `spoil` has had its result.
template <class Formula>
Verdict verdict_on(Formula formula, const std::vector<float>& xs, float (*spoil)(float) = nullptr) {
  const Problem problem{
      .arrays = {{"y", Role::kOut, DType::kFloat32, {static_cast<int>(xs.size())}}},
      .solve = [&](const Workload& workload, Expected& expected) {
        const TrackedOutput y(workload, expected, "y");
        for (int i = 0; i < std::ssize(xs); ++i) y.set(i, formula(Tracked<float>(xs[i])));
      }};
  std::vector<float> ys;
  ys.reserve(xs.size());
  for (const float x : xs) ys.push_back(spoil != nullptr ? spoil(formula(x)) : formula(x));
  return judge_elements({&problem}, solve_workload({&problem}),
                        {{"y", Array::of<float>({std::ssize(ys)}, ys)}});
}

TEST(Tracked, JudgesMasksAndSaturationTightly) {
  std::vector<float> xs{-INFINITY, -1e30F, -1e9F, -800, -88.8F, 0,
                        88.7F,     88.8F,  800,   1e9F, 1e30F,  INFINITY};
  Rng rng(5);
  for (int i = 0; i < 2000; ++i) xs.push_back(static_cast<float>(rng.uniform(-120, 120)));
  const auto expect_tight = [&](const char* name, auto formula) {
    const Verdict right = verdict_on(formula, xs);
    EXPECT_EQ(right.status, Status::kPass) << name << ": " << right.reason;
    EXPECT_LE(right.bound_used, 0.5) << name;
    EXPECT_EQ(right.unchecked, 0) << name;
    // Each input alone, beside one that gives the answer a scale.
    for (std::size_t i = 0; i < 40; ++i) {
      const auto off = [](float y) { return std::isfinite(y) ? y * 1.001F + 1e-6F : 1.0F; };
      EXPECT_EQ(verdict_on(formula, {xs[i]}, off).status, Status::kWrong)
          << name << " at " << xs[i];
    }
  };
  using std::exp, std::max, std::min, std::tanh;
  expect_tight("relu", []<class T>(T x) { return max(x + T(1), T(0)); });
  expect_tight("exp", []<class T>(T x) { return exp(min(x, T(200)) - T(1)); });
  expect_tight("sigmoid", []<class T>(T x) { return T(1) / (T(1) + exp(-x)); });
  expect_tight("capped", []<class T>(T x) { return min(exp(x), T(6)); });
  expect_tight("tanh", []<class T>(T x) { return tanh(x * x * x); });
  expect_tight("decay", []<class T>(T x) { return exp(-exp(x)); });
}

TEST(Tracked, AnExactZeroStaysExact) {
  using std::exp, std::log, std::min;
  const auto expect_judged = [](auto formula, float special) {
    const Verdict verdict = verdict_on(formula, {special, 0.5F, 3});
    EXPECT_EQ(verdict.status, Status::kPass) << verdict.reason;
    EXPECT_EQ(verdict.unchecked, 0);
  };
  expect_judged([]<class T>(T x) { return min(T(1) / (x * x), T(100)); }, 0);
  expect_judged([]<class T>(T x) { return log(x * T(0.5)); }, 0);
  expect_judged([]<class T>(T x) { return log(exp(x)); }, -INFINITY);
}

TEST(Tracked, AMaximumWithNanMayBeEitherOperandAndNothingElse) {
  const auto relu = []<class T>(T x) {
    using std::max;
    return max(x, T(0));
  };
  EXPECT_EQ(verdict_on(relu, {NAN}, [](float) { return NAN; }).status, Status::kPass);
  EXPECT_EQ(verdict_on(relu, {NAN}, [](float) { return 0.0F; }).status, Status::kPass);
  EXPECT_EQ(verdict_on(relu, {NAN}, [](float) { return 1e-9F; }).status, Status::kWrong);
  EXPECT_EQ(verdict_on(relu, {1}, [](float) { return NAN; }).status, Status::kWrong);
}

TEST(Tracked, AnOverflowOnTheWayToAFiniteAnswerIsWrong) {
  const auto softplus = []<class T>(T x) {
    using std::exp, std::log;
    return log(T(1) + exp(x));
  };
  EXPECT_EQ(verdict_on(softplus, {100}).status, Status::kWrong);
  EXPECT_EQ(verdict_on(softplus, {100}, [](float) { return 100.0F; }).status, Status::kPass);
}

TEST(TrackedSum, GrowsWithTheStatedDepthAndTheSizeOfTheTerms) {
  TrackedSum<float> sum(10);
  for (const double term : {3.0, -4.0, 1.0}) sum.add(term);
  EXPECT_EQ(sum.total().value, 0);
  EXPECT_NEAR(sum.total().error, 10 * 8 * 0x1p-24, 1e-11);
  const std::vector<float> ones(100, 1);
  EXPECT_NEAR(tracked_dot<double>(ones, ones, 7).error / 0x1p-53, 100 * (7 + 1), 1e-6);
}

TEST(TrackedOutput, AddsTheRoundingOfTheOutputsType) {
  const Problem problem{.arrays = {{"y", Role::kOut, DType::kFloat16, {2}}}};
  Expected expected{{{"y", Array(DType::kFloat64, {2})}}, {{"y", Array(DType::kFloat64, {2})}}};
  const TrackedOutput output({&problem}, expected, "y");
  output.set(0, Tracked<float>(1.5, 1e-6));
  output.set(1, Tracked<float>(1e-9));
  EXPECT_DOUBLE_EQ(expected.bound("y")[0], 2e-6 + 0x1p-10);
  EXPECT_EQ(expected.bound("y")[1], 0x1p-24);
}

}  // namespace
}  // namespace assay::testing
