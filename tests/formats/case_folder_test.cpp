#include "formats/case_folder.hpp"

#include "assay/register.hpp"
#include "base/files.hpp"
#include "core/registry.hpp"
#include "core/workload.hpp"
#include "tests/formats/samples.hpp"
#include "tests/support/support.hpp"

namespace assay::testing {
namespace {

const Register film{Problem{
    .name = "film",
    .params = {integer_param("count", 3), integer_param("frames", 4), real_param("dt", 0.5)},
    .arrays = {{"points", Role::kIn, DType::kFloat32, {"count"}},
               {"pictures", Role::kOut, DType::kFloat32, {"frames", "count"}},
               {"total", Role::kOut, DType::kInt64, {}},
               {"hits", Role::kOut, DType::kInt32, {Dim::late("found")}}},
    .solve = [](const Workload&, Expected&) {}}};

// A folder as another program would write it.
class Case : public ::testing::Test {
 protected:
  void SetUp() override {
    make_folder(folder_ / "input");
    make_folder(folder_ / "output");
    save("case.json", R"({"problem": "film"})");
    save("input/points.npy", npy("<f4", "(2,)", bytes_of<float>({1, 2})));
    save("output/pictures.npy", npy("<f8", "(1, 2)", bytes_of<double>({0.1, 0.2})));
    save("output/total.npy", npy("<i8", "()", bytes_of<std::int64_t>({7})));
    save("output/hits.npy", npy("<i4", "(0,)", ""));
  }
  void save(const char* name, const std::string& bytes) { write_file(folder_ / name, bytes); }
  std::string refusal() {
    return error_from([&] { read_case_folder(folder_.path()); });
  }

  TempDir folder_;
};

TEST_F(Case, TakesSizesFromInputsAndOutputsAndLeavesOutputsUnconverted) {
  const CaseFolder read = read_case_folder(folder_.path());
  EXPECT_EQ(read.workload.params, (Params{{"count", 2}, {"dt", 0.5}, {"frames", 1}}));
  EXPECT_TRUE(identical(read.outputs.at("pictures"), Array::of<double>({1, 2}, {0.1, 0.2})));
}

TEST_F(Case, AScalarMayBeAnArrayOfOneElement) {
  save("output/total.npy", npy("<i8", "(1,)", bytes_of<std::int64_t>({7})));
  EXPECT_TRUE(identical(read_case_folder(folder_.path()).outputs.at("total"),
                        Array::of<std::int64_t>({}, {7})));
}

TEST_F(Case, AMisshapenOrMissingOutputIsRefusedByName) {
  save("case.json", R"({"problem": "film", "params": {"frames": 2}})");
  EXPECT_TRUE(contains(refusal(), "pictures.npy has the shape (1, 2), and must be (2, 2)"));
  save("output/hits.npy", npy("<i4", "(0, 2)", ""));
  EXPECT_TRUE(contains(refusal(), "hits.npy has the shape (0, 2), and must have one axis"));
  remove(folder_ / "output/total.npy");
  EXPECT_TRUE(contains(refusal(), "total.npy: No such file"));
}

TEST_F(Case, UnknownNamesAndOversizedClaimsAreRefused) {
  const std::pair<const char*, const char*> samples[] = {
      {R"({"problem": "flim"})", "case.json: unknown problem 'flim'. Did you mean 'film'?"},
      {R"({"problem": "film", "accuracy": "f8"})", "case.json: film has no accuracy class 'f8'"},
      {R"({"problem": "film", "params": {"dtt": 1}})", "case.json: unknown parameter 'dtt'"},
      {R"({"problem": "film", "params": {"frames": -1}})", "frames must be at least 0"},
      {R"({"problem": "film", "params": {"frames": 1e15}})", "past the limit of 2^40"}};
  for (const auto& [text, message] : samples) {
    save("case.json", text);
    EXPECT_TRUE(contains(refusal(), message));
  }
}

TEST_F(Case, ReadsBackWhatWasWritten) {
  const Problem& problem = find_problem("film");
  const Workload workload = generate_workload(problem, complete_params(problem, {{"dt", 0.1}}));
  Arrays outputs = allocate_outputs(problem, workload.params);
  outputs["hits"] = Array::of<std::int32_t>({2}, {5, 6});
  write_case_folder(folder_ / "new", workload, "f32", {{"output", outputs}});

  const CaseFolder read = read_case_folder(folder_ / "new");
  EXPECT_EQ(read.accuracy, "f32");
  EXPECT_EQ(read.workload.params, workload.params);
  EXPECT_TRUE(identical(read.workload.inputs.at("points"), workload.inputs.at("points")));
  for (const auto& [name, array] : outputs) EXPECT_TRUE(identical(read.outputs.at(name), array));
}

}  // namespace
}  // namespace assay::testing
