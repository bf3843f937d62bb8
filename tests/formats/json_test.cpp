// JSON, through case.json, so that this suite need not compile the JSON library.
#include "base/files.hpp"
#include "formats/case_file.hpp"
#include "tests/support/support.hpp"

namespace assay::testing {
namespace {

CaseFile case_file_of(const std::string& text) {
  const TempDir folder;
  write_file(folder / "case.json", text);
  return read_case_file(folder.path());
}

std::string nested(int depth) {
  return R"({"problem": "p", "other": )" + std::string(depth - 1, '[') +
         std::string(depth - 1, ']') + "}";
}

TEST(Json, NestingStopsAtSixtyFourLevels) {
  EXPECT_EQ(case_file_of(nested(64)).problem, "p");
  for (const int depth : {65, 100'000}) {
    EXPECT_TRUE(contains(error_from([&] { case_file_of(nested(depth)); }),
                         "case.json is nested past the limit of 64 levels"));
  }
}

TEST(Json, AnObjectStopsAtTenThousandKeys) {
  std::string text = R"({"problem": "p")";
  for (int key = 1; key < 10'000; ++key) text += R"(, "again": 0)";
  EXPECT_EQ(case_file_of(text + "}").problem, "p");
  EXPECT_TRUE(contains(error_from([&] { case_file_of(text + R"(, "more": 0})"); }), "10000 keys"));
}

TEST(Json, BracketsInStringsAreNotNesting) {
  const std::string brackets(100, '[');
  EXPECT_EQ(case_file_of(R"({"problem": "\")" + brackets + "\"}").problem, '"' + brackets);
}

TEST(Json, ParametersKeepTheirTypesAfterAByteOrderMark) {
  const CaseFile file = case_file_of(
      "\xEF\xBB\xBF"
      R"({"problem": "p", "accuracy": null, "params": {"n": 8, "dt": 0.1, "mode": "8"}})");
  EXPECT_EQ(file.params, (Params{{"n", 8}, {"dt", 0.1}, {"mode", "8"}}));
  EXPECT_EQ(file.accuracy, "");
}

TEST(Json, ABadCaseFileIsRefusedByCause) {
  const std::pair<std::string, const char*> samples[] = {
      {"", "case.json is not valid JSON"},
      {"{\n'problem': 'p'}", "line 2, column 1"},
      {"[]", "must be an object that names a \"problem\""},
      {R"({"problem": 3})", "\"problem\" must be a string"},
      {R"({"problem": "p", "params": [1]})", "\"params\" must be an object"},
      {R"({"problem": "p", "params": {"n": [1]}})", "'n' must be a number or a string"},
      {R"({"problem": "p", "params": {"n": 1e999}})", "not valid JSON"},
      {std::string(1'000'001, ' '), "past the limit of 1.00 MB"}};
  for (const auto& sample : samples) {
    EXPECT_TRUE(contains(error_from([&] { case_file_of(sample.first); }), sample.second));
  }
}

}  // namespace
}  // namespace assay::testing
