// .npz and .safetensors as --input, and the formats that are refused by name.
#include <zip.h>

#include "base/files.hpp"
#include "base/format.hpp"
#include "base/text.hpp"
#include "formats/archive.hpp"
#include "formats/input.hpp"
#include "tests/formats/samples.hpp"
#include "tests/support/support.hpp"

namespace assay::testing {
namespace {

using namespace std::string_literals;

std::string safetensors_with(const std::string& header, const std::string& data) {
  return bytes_of<std::uint64_t>({header.size()}) + header + data;
}

std::string tensor(const char* name, const char* type, const char* shape, int begin, int end) {
  return fmt::format(R"("{}":{{"dtype":"{}","shape":{},"data_offsets":[{},{}]}})", name, type,
                     shape, begin, end);
}

class Archives : public ::testing::Test {
 protected:
  std::string zip_of(const std::map<std::string, std::string>& members, int method = ZIP_CM_STORE) {
    zip_t* zip = zip_open((folder_ / "zip").c_str(), ZIP_CREATE | ZIP_TRUNCATE, nullptr);
    for (const auto& [name, bytes] : members) {
      zip_source_t* source = zip_source_buffer(zip, bytes.data(), bytes.size(), 0);
      zip_set_file_compression(zip, zip_file_add(zip, name.c_str(), source, 0), method, 0);
    }
    EXPECT_EQ(zip_close(zip), 0);
    return read_file(folder_ / "zip", 1 << 20);
  }

  Workload load(const std::string& bytes, const char* columns = "") {
    write_file(folder_ / "input", bytes);
    return load_workload(problem_, {}, folder_ / "input", columns);
  }
  std::string refusal(const std::string& bytes) {
    return error_from([&] { load(bytes); });
  }
  Numbers points_in(const std::string& bytes) {
    return numbers_of(load(bytes).inputs.at("points"));
  }
  std::string npz_of(const char* type, const std::string& data) {
    return zip_of({{"points.npy", npy(type, "(1, 2)", data)}});
  }
  static std::string safetensors_of(const char* type, const std::string& data) {
    return safetensors_with(
        "{" + tensor("points", type, "[1,2]", 0, static_cast<int>(data.size())) + "}", data);
  }

  TempDir folder_;
  const std::string four_ = bytes_of<float>({1, 2, 3, 4});
  const std::string points_ = npy("<f4", "(2, 2)", four_);
  Problem problem_{.name = "cloud",
                   .params = {integer_param("count", 5)},
                   .arrays = {{"points", Role::kIn, DType::kFloat32, {"count", 2}},
                              {"tags", Role::kIn, DType::kInt32, {"count"}, true}}};
};

TEST_F(Archives, GiveTheInputsByNameAndLeaveTheRestUnread) {
  const std::string tags = bytes_of<std::int32_t>({7, 8});
  const std::map<std::string, std::string> members{
      {"points.npy", points_}, {"tags.npy", npy("<i4", "(2,)", tags)}, {"spare.npy", "junk"}};
  const std::string header =
      R"({"__metadata__":{"format":"pt"},)" + tensor("points", "F32", "[2,2]", 8, 24) + "," +
      tensor("tags", "I32", "[2]", 0, 8) + "," + tensor("spare", "C64", "[]", 24, 32) + "}  ";
  for (const std::string& bytes : {zip_of(members), zip_of(members, ZIP_CM_DEFLATE),
                                   safetensors_with(header, tags + four_ + "12345678")}) {
    const Workload workload = load(bytes);
    EXPECT_TRUE(identical(workload.inputs.at("points"), Array::of<float>({2, 2}, {1, 2, 3, 4})));
    EXPECT_EQ(numbers_of(workload.inputs.at("tags")), (Numbers{7, 8}));
    EXPECT_EQ(join(workload.notes, "; "), "cloud takes no input named spare");
  }
}

TEST_F(Archives, KeepTheirArraysWhenAnotherFileTakesTheirName) {
  const std::string data = bytes_of<float>({1, 2});
  for (const auto& [open, bytes] : {std::pair(&open_npz, npz_of("<f4", data)),
                                    std::pair(&open_safetensors, safetensors_of("F32", data))}) {
    write_file(folder_ / "input", bytes);
    const Archive archive = open(folder_ / "input");
    write_file(folder_ / "input", "new");
    EXPECT_EQ(numbers_of(archive.at("points")({}).array), (Numbers{1, 2}));
  }
}

TEST_F(Archives, ALongMemberIsReadWhole) {
  std::vector<float> many(100'000);
  for (std::size_t i = 0; i < many.size(); ++i) many[i] = static_cast<float>(i);
  const std::string bytes =
      zip_of({{"points.npy", npy("<f4", "(50000, 2)", bytes_of(many))}}, ZIP_CM_DEFLATE);
  EXPECT_EQ(points_in(bytes), Numbers(many.begin(), many.end()));
}

TEST_F(Archives, ALoneArrayIsTheTableOfAProblemThatHasOne) {
  const std::string bytes = zip_of({{"arr_0.npy", points_}});
  EXPECT_TRUE(contains(refusal(bytes), "input: it has no array named points. It holds arr_0"));
  problem_.table = xy();
  EXPECT_EQ(points_in(bytes), (Numbers{1, 2, 3, 4}));
  EXPECT_EQ(numbers_of(load(bytes, "y,x").inputs.at("points")), (Numbers{2, 1, 4, 3}));
  EXPECT_EQ(numbers_of(load(points_, "y,x").inputs.at("points")), (Numbers{2, 1, 4, 3}));
  EXPECT_TRUE(contains(error_from([&] { load(points_, "-,y,x"); }), "needs rows of 3 or more"));
}

TEST_F(Archives, HoldEveryNarrowType) {
  struct Sample {
    DType declared;
    const char* in_npz;
    const char* in_safetensors;
    std::string data;
    Numbers numbers;
  };
  const Sample samples[] = {{DType::kInt8, "|i1", "I8", "\xFF\x02", {-1, 2}},
                            {DType::kUInt8, "|u1", "U8", "\xFF\x02", {255, 2}},
                            {DType::kBool, "|b1", "BOOL", "\1\0"s, {1, 0}},
                            {DType::kFloat8E4M3, "|V1", "F8_E4M3", "\x3C\xC0", {1.5, -2}},
                            {DType::kFloat8E4M3, "|u1", "U8", "\x3C\xC0", {1.5, -2}},
                            {DType::kFloat8E5M2, "<f1", "F8_E5M2", "\x3E\xC0", {1.5, -2}},
                            {DType::kFloat8E8M0, "|V1", "F8_E8M0", "\x7E\x81", {0.5, 4}},
                            {DType::kFloat4E2M1x2, "|V1", "U8", "\x21\xC3", {0x21, 0xC3}},
                            {DType::kFloat16, "<f2", "F16", "\0\x3E\0\xC0"s, {1.5, -2}},
                            {DType::kBFloat16, "|V2", "BF16", "\xC0\x3F\0\xC0"s, {1.5, -2}},
                            {DType::kBFloat16, "<u2", "U16", "\xC0\x3F\0\xC0"s, {1.5, -2}}};
  for (const Sample& sample : samples) {
    problem_.arrays[0].element = sample.declared;
    EXPECT_EQ(points_in(npz_of(sample.in_npz, sample.data)), sample.numbers) << sample.in_npz;
    EXPECT_EQ(points_in(safetensors_of(sample.in_safetensors, sample.data)), sample.numbers)
        << sample.in_safetensors;
  }
}

TEST_F(Archives, SafetensorsCountsEachNumberOfAPair) {
  problem_.arrays[0].element = DType::kFloat4E2M1x2;
  const auto of_shape = [](const char* shape) {
    return safetensors_with("{" + tensor("points", "F4", shape, 0, 2) + "}", "!C");
  };
  EXPECT_EQ(points_in(of_shape("[1,4]")), (Numbers{'!', 'C'}));
  EXPECT_TRUE(contains(refusal(of_shape("[4,1]")), "do not fill whole bytes"));
  problem_.arrays[0].element = DType::kFloat32;
  EXPECT_TRUE(contains(refusal(of_shape("[1,4]")), "cannot be converted to float32"));
}

TEST_F(Archives, IntegersOfTwoBytesAreNeverConvertedToBFloat16) {
  EXPECT_EQ(points_in(npz_of("<u2", "\3\0\4\0"s)), (Numbers{3, 4}));
  EXPECT_EQ(points_in(safetensors_of("BF16", "\xC0\x3F\0\xC0"s)), (Numbers{1.5, -2}));
  problem_.arrays[0].element = DType::kBFloat16;
  EXPECT_EQ(join(load(npz_of("<u2", "abcd")).notes, ""),
            "took the unsigned integers of points for the bits of bfloat16");
  EXPECT_EQ(points_in(npz_of(">u2", "\x3F\xC0\xC0\0"s)), (Numbers{1.5, -2}));
  EXPECT_TRUE(
      contains(refusal(npz_of("<i2", "abcd")), "in points: it holds int16, which could be"));
  EXPECT_TRUE(contains(refusal(safetensors_of("I16", "abcd")), "the bits of bfloat16"));
}

TEST_F(Archives, ADamagedNpzIsRefusedByCause) {
  const std::string good = zip_of({{"points.npy", points_}});
  EXPECT_TRUE(contains(refusal(good.substr(0, good.size() - 30)), "truncated, damaged or locked"));
  EXPECT_TRUE(contains(refusal(with_replaced(good, four_, bytes_of<float>({1, 2, 3, 5}))), "CRC"));
  EXPECT_TRUE(contains(refusal(npz_of("|O", "")), "pickled"));
  EXPECT_TRUE(contains(refusal(zip_of({{"points.npy", npy("<f4", "(9999999999, 2)", "")}})),
                       "it is truncated"));
  EXPECT_TRUE(
      contains(refusal(zip_of({{"points.npy", npy("<f4", "(9999999999, 9999)", "")}})), "2^40"));
  std::string boastful = zip_of({{"points.npy", points_}}, ZIP_CM_DEFLATE);
  boastful.replace(boastful.find("PK\1\2") + 24, 4, bytes_of<std::uint32_t>({2'000'000'000}));
  EXPECT_TRUE(
      contains(refusal(boastful), "claims 2.00 GB, which is more than the archive can hold"));
}

TEST_F(Archives, ADamagedSafetensorsFileIsRefusedByCause) {
  const auto with = [&](const std::string& tensors) {
    return safetensors_with("{" + tensors + "}", four_);
  };
  const std::string whole = tensor("points", "F32", "[2,2]", 0, 16);
  const std::pair<std::string, const char*> samples[] = {
      {with(whole).substr(0, 20), "truncated inside its header"},
      {with(whole) + "more", "it is too long"},
      {with(tensor("points", "F32", "[3,2]", 0, 24)), "it is truncated: its tensors need 24 bytes"},
      {with(tensor("points", "F32", "[999999999,2]", 0, 16)), "needs 7999999992 bytes"},
      {with(tensor("points", "F32", "[-2,-2]", 0, 16)), "'points' needs a dtype, a shape"},
      {with(tensor("points", "C64", "[1,2]", 0, 16)), "'C64' is not supported"},
      {with(whole + "," + tensor("tags", "I32", "[2]", 8, 16)), "overlap or leave a gap"},
      {with("\"points\":3"), "'points' needs a dtype"},
      {with("points"), "its header is not valid JSON"},
      {bytes_of<std::uint64_t>({1 << 30}) + "{}", "past the limit of 16777216"}};
  for (const auto& [bytes, cause] : samples) EXPECT_TRUE(contains(refusal(bytes), cause));
}

TEST_F(Archives, NoChangedByteOfAnNpzChangesItsValues) {
  Rng rng(4);
  const std::string good = zip_of({{"points.npy", points_}}, ZIP_CM_DEFLATE);
  for (int trial = 0; trial < 300; ++trial) {
    std::string bytes = good;
    bytes[rng.next() % bytes.size()] = static_cast<char>(rng.next());
    Numbers read;
    if (error_from([&] { read = points_in(bytes); }) != "nothing was thrown") continue;
    ASSERT_EQ(read, (Numbers{1, 2, 3, 4})) << trial;
  }
}

TEST_F(Archives, OtherFormatsAreRefusedByNameWithARemedy) {
  const std::pair<std::string, const char*> samples[] = {
      {"ply\r\nformat binary_little_endian 1.0\r\nend_header\r\n\0\0"s, "binary PLY file. Export"},
      {"FIELDS x y z\nDATA binary_compressed\n\0"s, "binary PCD file. Export"},
      {"# vtk DataFile Version 3.0\nmesh\nASCII\nPOINTS 1 float\n1 2 3\n", "VTK file. Export"},
      {"<?xml version=\"1.0\"?>\n<VTKFile type=\"PolyData\">", "VTK file. Export"},
      {"solid cube\n facet normal 0 0 1\n", "STL file. Export"},
      {zip_of({{"model/data.pkl", "\x80\x02"}}), "PyTorch .pt file. Load it in Python"},
      {"\x80\x02\x8A\x0Al\xFC", "PyTorch .pt file. Load it in Python"},
      {"\x89HDF\r\n", "HDF5 file. Save"},
      {zip_of({{"xl/workbook.xml", "<a/>"}}), "workbook or a zip archive. Save it as CSV"}};
  for (const auto& [bytes, cause] : samples) EXPECT_TRUE(contains(refusal(bytes), cause));
}

}  // namespace
}  // namespace assay::testing
