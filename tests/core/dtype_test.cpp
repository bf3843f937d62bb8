#include "assay/dtype.hpp"

#include <bit>
#include <cmath>

#include "tests/support/support.hpp"

namespace assay::testing {
namespace {

template <class Half>
double value_of(int bits) {
  return static_cast<double>(std::bit_cast<Half>(static_cast<std::uint16_t>(bits)));
}

// Between each pair of neighbours, up to `infinity`: the nearer wins, and in a tie the even one.
template <class Half>
void expect_rounding_to_nearest_even(int infinity) {
  for (int bits = 0; bits + 1 < infinity; ++bits) {
    const double middle = (value_of<Half>(bits) + value_of<Half>(bits + 1)) / 2;
    ASSERT_EQ(Half(value_of<Half>(bits)).bits, bits);
    ASSERT_EQ(Half(std::nextafter(middle, 0)).bits, bits);
    ASSERT_EQ(Half(middle).bits, bits + bits % 2);
    ASSERT_EQ(Half(-std::nextafter(middle, INFINITY)).bits, 0x8000 + bits + 1);
  }
}

TEST(DTypes, Float16HasTheValuesOfIeeeBinary16) {
  const std::pair<int, double> samples[] = {
      {0x0001, 0x1p-24}, {0x03FF, 1023 * 0x1p-24}, {0x0400, 0x1p-14},  {0x3C00, 1},
      {0xC100, -2.5},    {0x7BFF, 65504},          {0xFC00, -INFINITY}};
  for (const auto& [bits, value] : samples) EXPECT_EQ(value_of<Float16>(bits), value);
  EXPECT_TRUE(std::isnan(value_of<Float16>(0x7C01)));
}

TEST(DTypes, BFloat16IsTheUpperHalfOfAFloat) {
  for (std::uint32_t bits = 0; bits < 0x10000; ++bits) {
    const auto single = std::bit_cast<float>(bits << 16U);
    const double value = value_of<BFloat16>(static_cast<int>(bits));
    ASSERT_TRUE(std::isnan(single) ? std::isnan(value) : value == single) << bits;
  }
}

TEST(DTypes, HalvesRoundOnceToNearestEven) {
  expect_rounding_to_nearest_even<Float16>(0x7C00);
  expect_rounding_to_nearest_even<BFloat16>(0x7F80);
}

TEST(DTypes, HalvesOverflowToInfinityAndKeepNanAndTheSignOfZero) {
  EXPECT_EQ(Float16(65519.9).bits, 0x7BFF);
  EXPECT_EQ(Float16(65520).bits, 0x7C00);
  EXPECT_EQ(BFloat16(-1e308).bits, 0xFF80);
  EXPECT_EQ(Float16(-0.0).bits, 0x8000);
  EXPECT_TRUE(std::isnan(static_cast<double>(BFloat16(NAN))));
}

TEST(DTypes, AnUlpIsTheGapToTheNextValue) {
  for (const float value : {0.0F, 1e-42F, 1.0F, 1.9F, 2.0F, 5155487.5F}) {
    EXPECT_EQ(ulp(DType::kFloat32, -value), std::nextafter(value, INFINITY) - value);
  }
  EXPECT_EQ(ulp(DType::kFloat16, 1), 0x1p-10);
  EXPECT_EQ(ulp(DType::kInt64, 1e18), 1);
  EXPECT_EQ(unit_roundoff(DType::kFloat64), 0x1p-53);
  EXPECT_EQ(unit_roundoff(DType::kInt32), 0);
}

TEST(DTypes, AreNamedAsInNumPy) {
  EXPECT_EQ(dtype_name(DType::kBFloat16), "bfloat16");
  EXPECT_EQ(dtype_named("int64"), DType::kInt64);
  EXPECT_EQ(dtype_named("float"), std::nullopt);
}

}  // namespace
}  // namespace assay::testing
