// A mistake in a user's problem is named as the problem's, and the run goes on.
#include "base/text.hpp"
#include "tests/support/program.hpp"

namespace assay::testing {
namespace {

class Mistakes : public ProgramTest {
 protected:
  Ran run(const std::string& words) {
    return assay("run --samples 3 --out o --with " +
                 built_path("tests/plugins/libmistaken.so").string() + " " + words);
  }
};

TEST_F(Mistakes, EachIsNamedAndTheOthersStillRun) {
  struct Mistake {
    std::string name;
    Status status;
    const char* said;
  };
  const Mistake mistakes[] = {
      {"no_value", Status::kUnjudged,
       "in the problem: solve() left elements of y without a value or a bound, first y[3]"},
      {"no_integer", Status::kUnjudged, "in the problem: solve() left sign[3] without a value"},
      {"no_room", Status::kUnjudged, "in the problem: no float32 is within the bound (0)"},
      {"negative_bound", Status::kUnjudged, "is negative"},
      {"one_tight", Status::kUnjudged, "says nothing about 199 of the 200 elements of y"},
      {"no_launch", Status::kUnjudged, "in the problem: launches() gives 0"},
      {"work_throws", Status::kPass, "the problem's work model, which is left out: no model"},
      {"work_nan", Status::kPass, "its count of values is nan"},
      {"work_negative", Status::kPass, "its count of bytes is -5"},
      {"one_wide", Status::kPass, ""},
      {"padding", Status::kPass, ""}};
  std::string words = "mistaken";
  for (const Mistake& mistake : mistakes) words += " --set mistake=" + mistake.name;
  const Ran ran = run(words);
  EXPECT_EQ(ran.code, 1) << ran.err;
  const Results results = results_in("o/results.json");
  ASSERT_EQ(results.cases.size(), std::size(mistakes));
  for (std::size_t i = 0; i < results.cases.size(); ++i) {
    const CaseResult& result = results.cases[i];
    EXPECT_EQ(result.verdict.status, mistakes[i].status) << result.id;
    EXPECT_EQ(result.timed(), mistakes[i].status == Status::kPass);
    EXPECT_TRUE(contains(result.verdict.reason + join(result.warnings, ""), mistakes[i].said));
  }
  EXPECT_TRUE(contains(ran.out, "the bound is too wide to check 1 element"));
}

TEST_F(Mistakes, AGeneratorThatWritesNothingGivesNoTime) {
  EXPECT_EQ(run("forgetful").code, 1);
  EXPECT_TRUE(contains(results_in("o/results.json").cases.at(0).verdict.reason,
                       "generate() leaves the input constant"));
}

TEST_F(Mistakes, AnInputThatIgnoresTheSeedIsNamed) {
  EXPECT_EQ(run("weighted").code, 0);
  EXPECT_TRUE(contains(join(results_in("o/results.json").cases.at(0).warnings, ""),
                       "the decoy has the same w as the input"));
}

TEST_F(Mistakes, ThePoisonIsNotTheAnswerEvenWhereThatIsMinusOne) {
  run("absent");
  const Results results = results_in("o/results.json");
  for (const char* variant : {"never_writes", "never_binds"}) {
    EXPECT_TRUE(contains(case_of(results, variant).verdict.reason, "that it has not written"));
  }
}

TEST_F(Mistakes, AChaoticRunWhoseBoundHasGoneSlackIsUnjudged) {
  assay(
      "run gray_scott/cpu --set width=128 --set height=128 --set steps=4600 --set feed=0.026 --set "
      "kill=0.051 --out o");
  const CaseResult result = results_in("o/results.json").cases.at(0);
  EXPECT_EQ(result.verdict.status, Status::kUnjudged);
  EXPECT_GT(result.verdict.unchecked, 128 * 128 / 100);
}

}  // namespace
}  // namespace assay::testing
