// `assay ab`, on a variant that spins for as long as a header says.
#include "core/text.hpp"
#include "tests/support/program.hpp"

namespace assay::testing {
namespace {

constexpr const char* kSpinning = R"(
#include <assay/assay.hpp>
#include <chrono>
#include <cstdio>
#include "pace.h"
using namespace assay;
static const Register problem{Problem{.name = "one", .arrays = {{"n", Role::kOut, DType::kInt32}},
    .solve = [](const Workload&, Expected& expected) { expected.values.at("n").set(0, 1); }}};
static const Register variant{{.problem = "one", .name = "spin"}, +[](Bind& bind) -> CpuLaunch {
  fprintf(stderr, "at %p\n", bind.array<void>("n"));
  return [n = bind.array<int>("n")] {
    const auto end = std::chrono::steady_clock::now() + std::chrono::milliseconds(MILLISECONDS);
    while (std::chrono::steady_clock::now() < end) *n = ANSWER;
  };
}};
)";

class Ab : public ProgramTest {
 protected:
  void pace(int milliseconds, int answer = 1) const {
    write("include/pace.h", "#define MILLISECONDS " + std::to_string(milliseconds) +
                                "\n#define ANSWER " + std::to_string(answer));
  }

  void SetUp() override {
    if (!find_program("git")) GTEST_SKIP() << "it needs git";
    write("spin.cpp", kSpinning);
    pace(1);
    ASSERT_EQ(
        execute(
            {"sh", "-ec",
             "git init -q; git add .; git -c user.name=test -c user.email=test commit -qm first"})
            .code,
        0);
  }
};

TEST_F(Ab, ComparesAnEditWithARevisionAndItsHeaders) {
  pace(20);
  const Ran ran = assay("ab HEAD:spin.cpp spin.cpp -I include --samples 20 --out o");
  EXPECT_EQ(ran.code, 1) << ran.err;
  EXPECT_TRUE(contains(ran.out, "slower"));
  const CaseResult before = results_in("o/old/results.json").cases.at(0);
  const CaseResult after = results_in("o/new/results.json").cases.at(0);
  EXPECT_EQ(before.id, "one/spin");
  EXPECT_EQ(before.samples_s.size(), 20U);
  EXPECT_GE(after.time_s, 0.02);
  EXPECT_EQ(assay("compare o/old o/new").code, 1);

  const auto old_sources = results_in("o/old/results.json").context.sources;
  const auto new_sources = results_in("o/new/results.json").context.sources;
  ASSERT_EQ(old_sources.size(), 1U);
  ASSERT_EQ(new_sources.size(), 1U);
  EXPECT_EQ(old_sources[0].file, "HEAD:spin.cpp");
  EXPECT_EQ(old_sources[0].commit, new_sources[0].commit);
  EXPECT_FALSE(old_sources[0].dirty);
  EXPECT_TRUE(new_sources[0].dirty);

  std::vector<std::string> places = split(ran.err, '\n');
  std::erase_if(places, [](const std::string& line) { return !line.starts_with("at "); });
  ASSERT_EQ(places.size(), 2U);
  EXPECT_EQ(places[0], places[1]);

  EXPECT_TRUE(
      contains(assay("ab spin.cpp HEAD:./spin.cpp -I include --samples 20 --format json").out,
               "\"verdict\": \"faster\""));
}

TEST_F(Ab, NamesTheSideThatDoesNotCompile) {
  write("bad.cpp", "#error unfinished");
  for (const std::string sides : {"bad.cpp spin.cpp", "spin.cpp bad.cpp"}) {
    const Ran ran = assay("ab " + sides + " -I include --out o");
    EXPECT_EQ(ran.code, 2);
    EXPECT_TRUE(contains(ran.err, "unfinished"));
    EXPECT_TRUE(contains(ran.err, "bad.cpp did not compile"));
  }
}

TEST_F(Ab, AWrongEditIsBrokenAndABadRevisionIsRefused) {
  pace(1, 2);
  const Ran ran = assay("ab HEAD:spin.cpp spin.cpp -I include --samples 3");
  EXPECT_EQ(ran.code, 1);
  EXPECT_TRUE(contains(ran.out, "broken"));
  for (const std::string old : {"nothing:spin.cpp", "HEAD:other.cpp", ":spin.cpp", "other.cpp"}) {
    EXPECT_EQ(assay("ab " + old + " spin.cpp -I include").code, 2) << old;
  }
}

}  // namespace
}  // namespace assay::testing
