// Elements of one byte.
#include <set>

#include "core/workload.hpp"
#include "formats/npy.hpp"
#include "tests/support/support.hpp"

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

}  // namespace
}  // namespace assay::testing
