#include "formats/input.hpp"

#include "base/files.hpp"
#include "base/text.hpp"
#include "core/workload.hpp"
#include "tests/formats/samples.hpp"
#include "tests/support/support.hpp"

namespace assay::testing {
namespace {

class Input : public ::testing::Test {
 protected:
  Workload load(const char* name, const Params& given = {}) {
    return load_workload(problem_, given, folder_ / name);
  }
  std::string refusal(const char* name, const Params& given = {}) {
    return error_from([&] { load(name, given); });
  }
  void save(const char* name, const std::string& bytes) { write_file(folder_ / name, bytes); }

  TempDir folder_;
  const std::string two_points_ = npy("<f4", "(2, 2)", bytes_of<float>({1, 2, 3, 4}));
  Problem problem_{
      .name = "cloud",
      .params = {integer_param("count", 5), real_param("dt", 0.5), integer_param("steps", 1)},
      .arrays = {{"points", Role::kIn, DType::kFloat32, {"count", 2}},
                 {"edges", Role::kIn, DType::kInt32, {{"count", 1}}, true}},
      .admit = [](const Workload& workload) { require_finite(workload, "points"); },
      .table = xy()};
};

TEST_F(Input, SizesComeFromTheShapesAndAnAbsentOptionalArrayIsZeros) {
  save("points.npy", two_points_);
  const Workload workload = load("", {{"steps", 3}});
  EXPECT_EQ(workload.params, (Params{{"count", 2}, {"dt", 0.5}, {"steps", 3}}));
  EXPECT_EQ(numbers_of(workload.inputs.at("points")), (Numbers{1, 2, 3, 4}));
  EXPECT_EQ(numbers_of(workload.inputs.at("edges")), (Numbers{0, 0, 0}));
  EXPECT_TRUE(workload.notes.empty());
}

TEST_F(Input, EveryFormOfTheSameDataHasTheSameDigest) {
  save("points.npy", two_points_);
  save("table.csv", "y;x\r\n2;1\r\n4;3\r\n");
  save("transposed", npy("<f8", "(2, 2)", bytes_of<double>({1, 3, 2, 4}), true));
  save("other.csv", "1,2\n3,5\n");
  const std::string digest = digest_of(load("").inputs);
  for (const char* name : {"points.npy", "table.csv", "transposed"}) {
    EXPECT_EQ(digest_of(load(name).inputs), digest) << name;
  }
  EXPECT_NE(digest_of(load("other.csv").inputs), digest);
}

TEST_F(Input, OtherElementTypesAreConvertedWithANote) {
  save("points.npy", npy("<f8", "(1, 2)", bytes_of<double>({0.1, 2})));
  const Workload workload = load("");
  EXPECT_EQ(workload.input<float>("points")[0], 0.1F);
  EXPECT_EQ(join(workload.notes, "; "), "converted points from float64 to float32");
  save("edges.npy", npy("<f4", "(2,)", bytes_of<float>({0, 2.5})));
  EXPECT_TRUE(contains(refusal(""), "in edges, element [1] is 2.5, which int32 cannot hold"));
}

TEST_F(Input, AChosenElementTypeFollowsTheFileUnlessItIsSet) {
  problem_.params.push_back(choice_param("type", {"float32", "bfloat16"}));
  problem_.arrays[0].element = "type";
  save("points.npy", npy("|V2", "(1, 2)", "\xC0\x3F\xC0\x3F"));
  EXPECT_EQ(load("").params.choice("type"), "bfloat16");
  EXPECT_EQ(numbers_of(load("points.npy").inputs.at("points")), (Numbers{1.5, 1.5}));
  save("points.npy", two_points_);
  EXPECT_EQ(load("", {{"type", "bfloat16"}}).inputs.at("points").dtype(), DType::kBFloat16);
}

TEST_F(Input, ShapesMustAgreeWithTheProblemEachOtherAndTheSettings) {
  EXPECT_TRUE(contains(refusal(""), "points.npy: No such file"));
  save("points.npy", npy("<f4", "(1, 3)", bytes_of<float>({1, 2, 3})));
  EXPECT_TRUE(contains(refusal(""), "points has the shape (1, 3), and must be (count, 2)"));
  EXPECT_TRUE(contains(refusal("points.npy"), "must have a row of x, y for each item"));
  save("points.npy", two_points_);
  EXPECT_TRUE(contains(refusal("", {{"count", 7}}), "with count = 7"));
  save("edges.npy", npy("<i4", "(2,)", "12345678"));
  EXPECT_TRUE(contains(refusal(""), "edges has the shape (2,), and must be (count+1) with count"));
}

TEST_F(Input, SettingsOverrideACaseFoldersParameters) {
  make_folder(folder_ / "input");
  save("input/points.npy", two_points_);
  save("case.json", R"({"problem": "cloud", "params": {"dt": 2, "steps": 8}})");
  EXPECT_EQ(load("", {{"steps", 9}}).params, (Params{{"count", 2}, {"dt", 2.0}, {"steps", 9}}));
  save("case.json", R"({"problem": "other"})");
  EXPECT_TRUE(contains(refusal(""), "case.json: it is a case of other, not of cloud"));
}

TEST_F(Input, ErrorsNameTheFile) {
  save("a.csv", "x,y\n1,2\n3,four\n");
  EXPECT_TRUE(contains(refusal("a.csv"), "/a.csv: line 3, column 2: y is 'four'"));
  save("a.csv", "1,2\n3,nan\n");
  EXPECT_TRUE(contains(refusal("a.csv"), "/a.csv: points[1, 1] is nan"));
  save("a.csv", "1,1e39\n");
  EXPECT_TRUE(contains(refusal("a.csv"), "/a.csv: in points, element [0, 1] is 1e+39"));
  save("a.npy", two_points_.substr(0, two_points_.size() - 1));
  EXPECT_TRUE(contains(refusal("a.npy"), "/a.npy: it is truncated"));
  problem_.table = {};
  EXPECT_TRUE(contains(refusal("a.csv"), "cloud needs a folder that holds points.npy"));
}

TEST_F(Input, AProblemMayBuildItsInputsFromTheTable) {
  problem_.table = spheres();
  problem_.table.adopt = [](const Array& table, Workload& workload) {
    workload.inputs["points"] = Array::of<double>({1, 2}, {table.get(2), table.get(0)});
  };
  save("a.xyz", "7 8 9\n");
  EXPECT_EQ(numbers_of(load("a.xyz").inputs.at("points")), (Numbers{9, 7}));
}

}  // namespace
}  // namespace assay::testing
