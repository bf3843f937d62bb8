#include "formats/npy.hpp"

#include <sstream>

#include "tests/formats/samples.hpp"
#include "tests/support/support.hpp"

namespace assay::testing {
namespace {

using namespace std::string_literals;

Array array_in(const std::string& bytes, std::optional<DType> declared = std::nullopt) {
  std::istringstream stream(bytes);
  return read_npy(stream, std::ssize(bytes), declared);
}

TEST(Npy, ReadsVersionsOneToThree) {
  for (const char version : {'\1', '\2', '\3'}) {
    const Array array = array_in(npy("<f4", "(1, 2)", bytes_of<float>({1.5, -2}), false, version));
    EXPECT_TRUE(identical(array, Array::of<float>({1, 2}, {1.5, -2})));
  }
}

TEST(Npy, ReadsEveryNumericTypeInEitherByteOrder) {
  struct Sample {
    const char* type;
    std::string data;
    DType held;
    Numbers numbers;
  };
  const Sample samples[] = {
      {"<f2", "\x00\x3E\x00\xC0"s, DType::kFloat16, {1.5, -2}},
      {">f2", "\x3E\x00\xC0\x00"s, DType::kFloat16, {1.5, -2}},
      {">f4", "\x3F\xC0\0\0\xC0\0\0\0"s, DType::kFloat32, {1.5, -2}},
      {">f8", "\x3F\xF8\0\0\0\0\0\0\xC0\0\0\0\0\0\0\0"s, DType::kFloat64, {1.5, -2}},
      {"|b1", "\1\0"s, DType::kInt32, {1, 0}},
      {"|i1", "\xFF\x7F", DType::kInt32, {-1, 127}},
      {"|u1", "\xFF\x7F", DType::kInt32, {255, 127}},
      {">i2", "\xFF\xFE\x01\x02", DType::kInt32, {-2, 258}},
      {"<u2", "\xFF\xFF\x01\x02", DType::kInt32, {65535, 513}},
      {"<i4", bytes_of<std::int32_t>({-7, 9}), DType::kInt32, {-7, 9}},
      {"<u4", bytes_of<std::uint32_t>({4'000'000'000, 9}), DType::kInt64, {4e9, 9}},
      {"<i8", bytes_of<std::int64_t>({-5'000'000'000, 9}), DType::kInt64, {-5e9, 9}},
      {"<u8", bytes_of<std::uint64_t>({5'000'000'000, 9}), DType::kInt64, {5e9, 9}}};
  for (const Sample& sample : samples) {
    const Array array = array_in(npy(sample.type, "(2,)", sample.data));
    EXPECT_EQ(array.dtype(), sample.held) << sample.type;
    EXPECT_EQ(numbers_of(array), sample.numbers) << sample.type;
  }
}

TEST(Npy, PutsFortranOrderIntoCOrder) {
  // Element (i, j, k) is 100 i + 10 j + k, and i varies fastest in the file.
  const std::string data = bytes_of<float>({0, 100, 10, 110, 20, 120, 1, 101, 11, 111, 21, 121});
  const Array array = array_in(npy("<f4", "(2, 3, 2)", data, true));
  EXPECT_EQ(array.shape(), (Shape{2, 3, 2}));
  EXPECT_EQ(numbers_of(array), (Numbers{0, 1, 10, 11, 20, 21, 100, 101, 110, 111, 120, 121}));
}

TEST(Npy, ReadsScalarsEmptyArraysAndOtherWritersHeaders) {
  EXPECT_TRUE(
      identical(array_in(npy("<f8", "()", bytes_of<double>({7}))), Array::of<double>({}, {7})));
  EXPECT_EQ(array_in(npy("<f4", "(0, 3)", "", true)).shape(), (Shape{0, 3}));
  const char* terse = R"({"shape":(1L,2L),"fortran_order":False,"descr":"|u1"})";
  EXPECT_EQ(numbers_of(array_in(npy_with(terse, "\3\4"))), (Numbers{3, 4}));
}

TEST(Npy, ReadsVoidOnlyWhereBFloat16IsDeclared) {
  const std::string bytes = npy("|V2", "(1,)", "\xC0\x3F");
  EXPECT_EQ(numbers_of(array_in(bytes, DType::kBFloat16)), Numbers{1.5});
  EXPECT_TRUE(contains(error_from([&] { array_in(bytes); }), "where bfloat16 is declared"));
}

TEST(Npy, RefusesByCause) {
  std::string many_axes = "(";
  for (int axis = 0; axis < 33; ++axis) many_axes += "1,";
  const std::pair<std::string, const char*> samples[] = {
      {"", "it is empty"},
      {"1,2,3\n", "does not begin as a .npy"},
      {"PK\x03\x04", "np.savez"},
      {"\x80\x04", "pickle"},
      {npy("|O", "(1,)", "\x80\x04"), "pickled Python objects"},
      {npy("<c8", "(1,)", "12345678"), "complex"},
      {npy("<U3", "(0,)", ""), "text"},
      {npy("<f16", "(0,)", ""), "'<f16' is not supported"},
      {npy_with("{'descr': [('x', '<f4')]}"), "named fields"},
      {npy_with("{'descr': '<f4', 'shape': ()}"), "lacks 'fortran_order'"},
      {npy("<f4", "(2.5,)", ""), "header is damaged"},
      {npy("<f4", "()", "1234", false, 4), "version 4"},
      {npy("<f4", "(2,)", "1234567"), "truncated: the shape (2,) needs 8 bytes"},
      {npy("<f4", "(1,)", "12345678"), "more than one array"},
      {npy("<u8", "()", std::string(8, '\xFF')), "too large for int64"},
      {npy("<f4", "(-1,)", ""), "negative size"},
      {npy("<f4", many_axes + ")", "1234"), "32 axes"},
      // Allocating for any of these would be an OutOfMemory, not an InputError.
      {npy("<f8", "(1000000, 1000000)", "12345678"), "truncated"},
      {npy("<f8", "(4294967296, 4294967296)", ""), "2^40 elements"},
      {npy("<f8", "(99999999999999999999,)", ""), "2^40 elements"},
      {"\x93NUMPY\2\0\xFF\xFF\xFF\xFF"s, "header claims 4294967295 bytes"}};
  for (const auto& sample : samples) {
    EXPECT_TRUE(contains(error_from([&] { array_in(sample.first); }), sample.second));
  }
}

TEST(Npy, RefusesEveryTruncation) {
  const std::string whole = npy("<f4", "(2,)", "12345678");
  for (std::size_t size = 1; size < whole.size(); ++size) {
    EXPECT_TRUE(contains(error_from([&] { array_in(whole.substr(0, size)); }), "truncated"));
  }
}

TEST(Npy, RandomDamageIsRefusedOrLeavesTheSizeAlone) {
  Rng rng(3);
  for (int trial = 0; trial < 2000; ++trial) {
    std::string bytes = npy(">i2", "(2, 3)", "abcdefghijkl", true);
    bytes[rng.next() % bytes.size()] = static_cast<char>(rng.next());
    error_from([&] { EXPECT_EQ(array_in(bytes).size(), 6) << bytes; });
  }
}

TEST(Npy, WritesTheBytesThatTheFormatPrescribes) {
  const TempDir folder;
  write_npy(folder / "a.npy", Array::of<std::int32_t>({2}, {7, -1}));
  std::string dictionary = "{'descr': '<i4', 'fortran_order': False, 'shape': (2,), }";
  dictionary.resize(128 - 11, ' ');  // the data starts at a multiple of 64
  EXPECT_EQ(read_file(folder / "a.npy", 1000),
            npy_with(dictionary, bytes_of<std::int32_t>({7, -1})));
}

TEST(Npy, WritesInSlicesThatMustAddUp) {
  const TempDir folder;
  NpyWriter writer(folder / "a.npy", DType::kFloat32, {2, 2});
  writer.append(Array::of<float>({1, 2}, {1, 2}));
  EXPECT_THROW(writer.commit(), std::logic_error);
  EXPECT_THROW(writer.append(Array::of<float>({3}, {3, 4, 5})), std::logic_error);
  writer.append(Array::of<float>({1, 2}, {3, 4}));
  writer.commit();
  EXPECT_TRUE(identical(read_npy(folder / "a.npy"), Array::of<float>({2, 2}, {1, 2, 3, 4})));
}

}  // namespace
}  // namespace assay::testing
