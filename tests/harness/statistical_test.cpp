// The statistical bound, against real sums in float32.
#include "assay/statistical.hpp"

#include <numeric>

#include "tests/support/support.hpp"

namespace assay::testing {
namespace {

std::vector<float> signed_values(std::size_t count, Rng& rng) {
  std::vector<float> values(count);
  for (float& value : values) value = static_cast<float>(rng.uniform(-1, 1));
  return values;
}

TEST(StatisticalSum, CoversALoopAndIsFarUnderOneTermOfAMillion) {
  Rng rng(2);
  for (const std::size_t count : {1, 2, 64, 1000, 1 << 20}) {
    const std::vector<float> x = signed_values(count, rng);
    const std::vector<float> y = signed_values(count, rng);
    const Tracked dot = statistical_dot(x, y);
    EXPECT_LE(std::abs(std::inner_product(x.begin(), x.end(), y.begin(), 0.0F) - dot.value),
              dot.error)
        << count;
    EXPECT_LE(dot.error, tracked_dot(x, y, static_cast<double>(count)).error) << count;
    EXPECT_LT(2 * dot.error, 0.25) << count;
    EXPECT_EQ(dot.statistical, count >= 64) << count;
  }
}

TEST(StatisticalSum, HasTheManualsTerms) {
  const SumOfTerms sum{.count = 4094, .sum = 0, .root_of_squares = 32};
  EXPECT_NEAR(2 * sum.tracked(Adder::kFloat32).error / 0x1p-24, 8 * 32 * std::sqrt(2048.0), 1e-6);
  EXPECT_NEAR(
      2 * (sum.tracked(Adder::kTensorCores).error - sum.tracked(Adder::kFloat32).error) / 0x1p-24,
      (2047 + 32) * 32, 1e-6);
}

TEST(StatisticalSum, CoversSumsThatTruncate) {
  Rng rng(4);
  std::vector<float> x(16384);
  for (float& value : x) value = static_cast<float>(rng.uniform());
  // As tensor cores do: sixteen terms at a time, cut towards zero.
  float sum = 0;
  StatisticalSum rounding;
  StatisticalSum truncating(Adder::kTensorCores);
  for (auto first = x.begin(); first != x.end(); first += 16) {
    const double exact = std::accumulate(first, first + 16, double{sum});
    sum = static_cast<float>(exact);
    if (sum > exact) sum = std::nextafter(sum, 0.0F);
  }
  for (const float value : x) {
    rounding.add(value);
    truncating.add(value);
  }
  EXPECT_GT(std::abs(sum - rounding.total().value), rounding.total().error);
  EXPECT_LT(std::abs(sum - truncating.total().value), truncating.total().error);
}

}  // namespace
}  // namespace assay::testing
