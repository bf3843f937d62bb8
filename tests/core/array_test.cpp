#include "assay/array.hpp"

#include <cmath>

#include "tests/support/support.hpp"

namespace assay::testing {
namespace {

TEST(Shapes, CountTheirElementsUpToTheLimit) {
  EXPECT_EQ(element_count({}), 1);
  EXPECT_EQ(element_count({3, 0, 4}), 0);
  EXPECT_EQ(element_count({1 << 20, 1 << 20}), kMaxElements);
  EXPECT_THROW(element_count({kMaxElements + 1}), InputError);
  EXPECT_THROW(element_count({kMaxElements, kMaxElements, 0}), InputError);
  EXPECT_TRUE(contains(error_from([] { element_count({-2, -3}); }), "(-2, -3) has a negative"));
}

TEST(Shapes, PrintAsInNumPy) {
  EXPECT_EQ(format_shape({}), "()");
  EXPECT_EQ(format_shape({5}), "(5,)");
  EXPECT_EQ(format_index({2, 3, 4}, 1 * 12 + 2 * 4 + 3), "[1, 2, 3]");
}

TEST(Array, CopiesShareElementsAndClonesDoNot) {
  const Array array = Array::of<float>({2}, {1, 2});
  Array copy = array;
  const Array clone = array.clone();
  copy.set(0, 7);
  EXPECT_EQ(array.get(0), 7);
  EXPECT_EQ(clone.get(0), 1);
}

TEST(Array, IdenticalMeansTypeShapeAndBits) {
  const Array zero = Array::of<float>({1}, {0});
  EXPECT_TRUE(identical(Array::of<float>({1}, {NAN}), Array::of<float>({1}, {NAN})));
  EXPECT_FALSE(identical(zero, Array::of<float>({1}, {-0.0F})));
  EXPECT_FALSE(identical(zero, Array::of<float>({}, {0})));
  EXPECT_FALSE(identical(zero, Array::of<std::int32_t>({1}, {0})));
}

TEST(Array, ConversionRoundsRealsAndKeepsIntegersExact) {
  EXPECT_TRUE(identical(Array::of<double>({2}, {0.1, -INFINITY}).converted(DType::kFloat32),
                        Array::of<float>({2}, {0.1F, -INFINITY})));
  EXPECT_TRUE(identical(Array::of<double>({2}, {-0x1p31, 0x1p31 - 1}).converted(DType::kInt32),
                        Array::of<std::int32_t>({2}, {INT32_MIN, INT32_MAX})));
}

TEST(Array, ConversionNamesTheFirstElementThatDoesNotFit) {
  const std::pair<double, DType> misfits[] = {{1e39, DType::kFloat32}, {7e4, DType::kFloat16},
                                              {0.5, DType::kInt32},    {0x1p31, DType::kInt32},
                                              {0x1p63, DType::kInt64}, {NAN, DType::kInt64}};
  for (const auto& misfit : misfits) {
    const Array array = Array::of<double>({2, 2}, {0, 1, misfit.first, misfit.first});
    EXPECT_TRUE(contains(error_from([&] { array.converted(misfit.second); }), "element [1, 0] is"));
  }
  EXPECT_THROW(Array::of<std::int64_t>({}, {1LL << 31}).converted(DType::kInt32), InputError);
}

TEST(Array, MisuseIsAnErrorThatNamesIt) {
  EXPECT_EQ(error_from<std::logic_error>([] { Array(DType::kInt32, {1}).as<float>(); }),
            "an array of int32 was read as float32");
  EXPECT_TRUE(contains(error_from<std::logic_error>([] { Arrays().at("u"); }), "named 'u'"));
  EXPECT_THROW(Array::of<float>({3}, {1, 2}), std::logic_error);
}

TEST(Array, OneTooLargeForMemoryIsRefusedWithItsSize) {
  EXPECT_TRUE(
      contains(error_from<OutOfMemory>([] { Array(DType::kFloat64, {kMaxElements}); }), "8.80 TB"));
}

}  // namespace
}  // namespace assay::testing
