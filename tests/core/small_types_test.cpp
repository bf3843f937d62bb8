// Elements of one byte.
#include <cmath>
#include <set>

#include "assay/bounds.hpp"
#include "core/workload.hpp"
#include "formats/npy.hpp"
#include "tests/support/support.hpp"
#include "validate/judge.hpp"

namespace assay::testing {
namespace {

constexpr DType kSmallTypes[] = {DType::kInt8, DType::kUInt8, DType::kBool, DType::kFloat8E4M3,
                                 DType::kFloat8E5M2};

Array generated(DType type) {
  const Problem problem{.arrays = {{"x", Role::kIn, type, {20000}}}};
  return generate_workload(problem, {}).inputs.at("x");
}

TEST(Fp8, HasTheValuesOfItsSpecification) {
  EXPECT_EQ(Float8E4M3(448).bits, 0x7E);
  EXPECT_EQ(Float8E4M3(464).bits, 0x7E);  // a tie, to even
  EXPECT_EQ(Float8E4M3(465).bits, 0x7F);
  EXPECT_EQ(Float8E4M3(-0x1p-9).bits, 0x81);
  EXPECT_EQ(Float8E4M3(256).bits, 0x78);
  EXPECT_EQ(Float8E5M2(57344).bits, 0x7B);
  EXPECT_EQ(Float8E5M2(1e6).bits, 0x7C);
  EXPECT_EQ(Float8E5M2(0x1p-16).bits, 0x01);
  EXPECT_EQ(static_cast<double>(Float8E4M3(1.0625)), 1);
  EXPECT_EQ(static_cast<double>(Float8E5M2(-1.4)), -1.5);
  EXPECT_EQ(largest_finite(DType::kFloat8E4M3), 448);
  EXPECT_EQ(largest_finite(DType::kFloat8E5M2), 57344);
}

TEST(SmallTypes, AreGeneratedOverTheirWholeRange) {
  // Zero and minus zero count once.
  const std::size_t finite_values[] = {256, 256, 2, 253, 247};
  for (std::size_t i = 0; i < std::size(kSmallTypes); ++i) {
    const Array array = generated(kSmallTypes[i]);
    std::set<double> seen;
    for (std::int64_t at = 0; at < array.size(); ++at) seen.insert(array.get(at));
    EXPECT_EQ(seen.size(), finite_values[i]) << dtype_name(kSmallTypes[i]);
    EXPECT_EQ(*seen.rbegin(), largest_finite(kSmallTypes[i]));
  }
}

TEST(SmallTypes, SurviveAFileAndAWiderType) {
  const TempDir folder;
  for (const DType type : kSmallTypes) {
    const Array array = generated(type);
    write_npy(folder / "x.npy", array);
    EXPECT_TRUE(identical(read_npy(folder / "x.npy", type), array)) << dtype_name(type);
    EXPECT_TRUE(identical(array.converted(DType::kFloat32).converted(type), array));
  }
}

TEST(SmallTypes, RefuseWhatTheyCannotHold) {
  const std::pair<DType, double> misfits[] = {{DType::kInt8, 128},
                                              {DType::kUInt8, -1},
                                              {DType::kUInt8, 256},
                                              {DType::kBool, 2},
                                              {DType::kFloat8E4M3, 500}};
  for (const auto& misfit : misfits) {
    EXPECT_TRUE(contains(error_from([&] {
                           Array::of<double>({2}, {1, misfit.second}).converted(misfit.first);
                         }),
                         "element [1]"));
  }
}

TEST(SmallTypes, BytesAreTheBitsOfADeclaredFp8) {
  const TempDir folder;
  write_npy(folder / "bits.npy", Array::of<std::uint8_t>({1}, {0x7E}));
  EXPECT_EQ(read_npy(folder / "bits.npy", DType::kFloat8E4M3).get(0), 448);
  write_npy(folder / "signed.npy", Array::of<std::int8_t>({1}, {0x7E}));
  EXPECT_TRUE(contains(error_from([&] { read_npy(folder / "signed.npy", DType::kFloat8E4M3); }),
                       "numbers or the bits"));
}

TEST(Fp4, HasTheValuesOfItsSpecificationWithTheFirstInTheLowBits) {
  for (int code = 0; code < 16; ++code) {
    const int exponent = code / 2 % 4;
    const double fraction = code % 2 * 0.5;
    const double size = exponent == 0 ? fraction : std::ldexp(1 + fraction, exponent - 1);
    const double value = code < 8 ? size : -size;
    const Float4E2M1x2 pair(value, 6);
    EXPECT_EQ(pair.bits, 0x70 + code);
    EXPECT_EQ(pair.first(), value);
    EXPECT_EQ(Float4E2M1x2(0, value).second(), value);
  }
  const std::pair<double, double> rounded[] = {{0.25, 0},  {0.26, 0.5},  {0.75, 1}, {1.25, 1},
                                               {1.75, 2},  {2.5, 2},     {3.5, 4},  {5, 4},
                                               {-5.1, -6}, {HUGE_VAL, 6}};
  for (const auto& [value, nearest] : rounded) EXPECT_EQ(Float4E2M1x2(value, 0).first(), nearest);
}

TEST(Scales, ArePowersOfTwoWithABiasOf127AndRoundAsInPyTorch) {
  for (int bits = 0; bits < 255; ++bits) {
    const Float8E8M0 scale(std::ldexp(1.0, bits - 127));
    EXPECT_EQ(scale.bits, bits);
    EXPECT_EQ(static_cast<double>(scale), std::ldexp(1.0, bits - 127));
  }
  const std::pair<double, int> rounded[] = {{1.49, 127}, {1.5, 128},      {3, 129},
                                            {-2, 128},   {0, 0},          {0x1.8p-127, 0},
                                            {NAN, 255},  {0x1.8p127, 255}};
  for (const auto& [value, bits] : rounded) EXPECT_EQ(Float8E8M0(value).bits, bits) << value;
  EXPECT_TRUE(std::isnan(static_cast<double>(Float8E8M0(HUGE_VAL))));
  EXPECT_EQ(largest_finite(DType::kFloat8E8M0), 0x1p127);
}

TEST(BlockScaledTypes, SurviveAFileAndAreMadeOfNoOtherNumbers) {
  const TempDir folder;
  for (const DType type : {DType::kFloat8E8M0, DType::kFloat4E2M1x2}) {
    const Array array = generated(type);
    write_npy(folder / "x.npy", array);
    EXPECT_TRUE(identical(read_npy(folder / "x.npy", type), array)) << dtype_name(type);
  }
  EXPECT_EQ(
      largest_magnitude(generated(DType::kFloat8E8M0).converted(DType::kFloat64).as<double>()), 8);
  const Array numbers = Array::of<double>({2}, {4, 3});
  EXPECT_TRUE(contains(error_from([&] { numbers.converted(DType::kFloat8E8M0); }), "element [1]"));
  EXPECT_TRUE(contains(error_from([&] { numbers.converted(DType::kFloat4E2M1x2); }), "as uint8"));
}

TEST(BlockScaledTypes, AreJudgedByTheirNumbers) {
  const Problem problem{.arrays = {{"q", Role::kOut, DType::kFloat4E2M1x2, {1}},
                                   {"s", Role::kOut, DType::kFloat8E8M0, {2}}},
                        .solve = [](const Workload& workload, Expected& expected) {
                          expected.values.at("q").as<Float4E2M1x2>()[0] = {-0.0, 1.5};
                          const TrackedOutput scales(workload, expected, "s");
                          scales.set(0, Tracked<float>(4, 0.01));
                          scales.set(1, Tracked<float>(6, 0.01));  // halfway
                        }};
  const Workload workload{&problem};
  const Expected expected = solve_workload(workload);
  const auto judged = [&](Float4E2M1x2 pair, double sure, double halfway) {
    Arrays outputs;
    outputs["q"] = Array::of<Float4E2M1x2>({1}, {pair});
    outputs["s"] = Array::of<Float8E8M0>({2}, {Float8E8M0(sure), Float8E8M0(halfway)});
    return judge_outputs(workload, expected, outputs);
  };
  EXPECT_EQ(judged({0, 1.5}, 4, 4).status, Status::kPass);
  EXPECT_EQ(judged({-0.0, 1.5}, 4, 8).status, Status::kPass);
  EXPECT_EQ(judged({0, 1.5}, 2, 4).status, Status::kWrong);
  EXPECT_EQ(judged({0, 1.5}, 4, 2).status, Status::kWrong);
  EXPECT_TRUE(contains(judged({1.5, 0}, 4, 4).reason, "q[0] = (1.5, 0), expected (-0, 1.5)"));
}

}  // namespace
}  // namespace assay::testing
