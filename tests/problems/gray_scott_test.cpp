// Closed forms of the Gray-Scott step.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "assay/error.hpp"
#include "base/format.hpp"
#include "tests/problems/known_answer.hpp"
#include "tests/support/support.hpp"

namespace assay::testing {
namespace {

constexpr int kWidth = 131;
constexpr int kHeight = 67;
constexpr int kCells = kWidth * kHeight;
constexpr double kFeed = 0.037;
constexpr double kKill = 0.060;
constexpr double kDu = 0.16;
constexpr int kRoundingsAStep =
    4;  // of values near 1; the other terms are scaled down by the rates

Workload grid(const std::string& settings) {
  return workload_of("gray_scott", "width=131 height=67 " + settings);
}

using GrayScott = KnownAnswer;

TEST_P(GrayScott, AllUAndNoVIsAFixedPoint) {
  Workload workload = grid("steps=19");
  std::ranges::fill(workload.input<float>("u"), 1.0F);
  std::ranges::fill(workload.input<float>("v"), 0.0F);
  const Arrays end = outputs_of(workload);
  for (int i = 0; i < kCells; ++i) {
    ASSERT_NEAR(end.at("u").get(i), 1, 19 * kRoundingsAStep * roundoff()) << i;
    ASSERT_EQ(end.at("v").get(i), 0) << i;
  }
}

TEST_P(GrayScott, ACosineModeShrinksByItsEigenvalue) {
  constexpr int kSteps = 19;
  const double across = std::numbers::pi * 9 / kWidth;
  const double down = std::numbers::pi * 4 / kHeight;
  const auto mode = [&](int i) {
    const auto [y, x] = std::div(i, kWidth);
    return std::cos(across * (x + 0.5)) * std::cos(down * (y + 0.5));
  };
  Workload workload = grid("steps=19");
  for (int i = 0; i < kCells; ++i) {
    workload.input<float>("u")[i] = static_cast<float>(1 - (0.5 + 0.25 * mode(i)));
  }
  std::ranges::fill(workload.input<float>("v"), 0.0F);

  const double diffusion =
      4 * kDu * (std::pow(std::sin(across / 2), 2) + std::pow(std::sin(down / 2), 2));
  const double constant = 0.5 * std::pow(1 - kFeed, kSteps);
  const double amplitude = 0.25 * std::pow(1 - kFeed - diffusion, kSteps);
  // Without v a step is a contraction, so errors only add up. The first is the input's rounding.
  const double error = 0x1p-25 + kSteps * kRoundingsAStep * roundoff();
  const Arrays end = outputs_of(workload);
  for (int i = 0; i < kCells; ++i) {
    ASSERT_NEAR(1 - end.at("u").get(i), constant + amplitude * mode(i), error) << i;
    ASSERT_EQ(end.at("v").get(i), 0) << i;
  }
}

TEST_P(GrayScott, OnlyFeedAndKillChangeTheTotal) {
  Workload workload = grid("steps=1");
  Rng rng(7);
  long double total = 0;
  for (int i = 0; i < kCells; ++i) {
    // Far enough from 0 and 1 that nothing is clamped.
    const double u = workload.input<float>("u")[i] = static_cast<float>(rng.uniform(0.4, 0.6));
    const double v = workload.input<float>("v")[i] = static_cast<float>(rng.uniform(0.2, 0.4));
    total += u + v + kFeed * (1 - u) - (kFeed + kKill) * v;
  }
  const Arrays end = outputs_of(workload);
  for (int i = 0; i < kCells; ++i) total -= end.at("u").get(i) + end.at("v").get(i);
  EXPECT_NEAR(static_cast<double>(total), 0, 2 * kCells * kRoundingsAStep * roundoff());
}

// With nothing but diffusion at a rate of 1/4, a cell n away from a lone 1 holds exactly 4^-n after
// n steps. On a background of zeros that shows a halo that is one short, however deep it is.
TEST_P(GrayScott, AnImpulseTravelsOneCellAStepAcrossEverySeam) {
  for (const int steps : {9, 10, 11, 12, 16}) {
    const int apart = 2 * steps + 1;
    const int side = apart * (apart + 3);
    Workload workload = workload_of(
        "gray_scott", fmt::format("width={0} height={0} du=0.25 feed=0 steps={1}", side, steps));
    std::ranges::fill(workload.input<float>("u"), 0.0F);
    std::ranges::fill(workload.input<float>("v"), 0.0F);
    std::vector<int> impulses;
    // Sheared, so that there is one in every column and in every row.
    for (int i = 0; i < apart * apart; ++i) {
      const int x = steps + 1 + i % apart * apart + i / apart;
      const int y = steps + 1 + i / apart * (apart + 1) + i % apart;
      workload.input<float>("u")[impulses.emplace_back(y * side + x)] = 1;
    }
    Array u;
    try {
      u = outputs_of(workload).at("u");
    } catch (const Unsupported& refusal) {
      // Only `resident` takes grids up to a size, and they grow with the steps.
      if (is_reference() || GetParam()->name != "resident") throw;
      if (steps == 9) GTEST_SKIP() << refusal.what();
      return;
    }
    for (const int at : impulses) {
      for (const int direction : {-1, 1, -side, side}) {
        ASSERT_EQ(u.get(at + steps * direction), std::pow(0.25, steps)) << steps << " " << at;
      }
    }
  }
}

ASSAY_FOR_REFERENCE_AND_VARIANTS(GrayScott, "gray_scott");

// From one band of four steps a pass to bands of one step, some of them without a row.
TEST(GrayScottCpu, GivesTheSameBitsHoweverItsRowsAreShared) {
  const Workload workload = workload_of("gray_scott", "width=1000 height=67 steps=11");
  const auto run = [&] { return run_variant(variant_with(*workload.problem, {"cpu"}), workload); };
  const Arrays whole = on_threads(1, run);
  for (const int threads : {2, 3, 5, 70}) {
    const Arrays shared = on_threads(threads, run);
    for (const char* field : {"u", "v"})
      EXPECT_TRUE(identical(whole.at(field), shared.at(field))) << threads;
  }
}

}  // namespace
}  // namespace assay::testing
