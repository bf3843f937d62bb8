// `assay ab`, on a variant that spins for as long as a header says.
#include "base/format.hpp"
#include "base/text.hpp"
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
    .solve = [](const Workload&, Expected& expected) { expected.values.at("n").set(0, WANTED); }}};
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
  void pace(int milliseconds, int answer = 1, int wanted = 1) const {
    write("include/pace.h",
          fmt::format("#define MILLISECONDS {}\n#define ANSWER {}\n#define WANTED {}", milliseconds,
                      answer, wanted));
  }

  void shell(const std::string& line) {
    const std::string git =
        "git() { command git -c user.name=test -c user.email=test -c protocol.file.allow=always "
        "\"$@\"; }; ";
    const Ran ran = execute({"sh", "-ec", git + line});
    ASSERT_EQ(ran.code, 0) << ran.err;
  }

  void SetUp() override {
    if (!find_program("git")) GTEST_SKIP() << "it needs git";
    write("spin.cpp", kSpinning);
    pace(1);
    shell("git init -q; git add .; git commit -qm first");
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
  ASSERT_GE(places.size(), 2U);  // the probes have places of their own
  EXPECT_EQ(places[0], places[1]);

  EXPECT_TRUE(
      contains(assay("ab spin.cpp HEAD:./spin.cpp -I include --samples 20 --format json").out,
               "\"verdict\": \"faster\""));
}

TEST_F(Ab, AnEditOfTheReferenceIsIncomparableAndNoCopyOfTheRepositoryStays) {
  pace(20, 2, 2);
  const Ran ran = assay("ab HEAD:spin.cpp spin.cpp -I include --samples 3 --out o");
  EXPECT_EQ(ran.code, 1);
  EXPECT_TRUE(contains(ran.out, "the reference gives other values for n"));
  EXPECT_EQ(results_in("o/old/results.json").cases.at(0).verdict.status, Status::kPass);
  EXPECT_TRUE(contains(assay("compare o/old o/new").out, "1 incomparable"));
  EXPECT_TRUE(is_empty(folder / "cache/revisions"));
}

TEST_F(Ab, TakesEachSubmoduleAsTheRevisionHasIt) {
  shell(
      R"(git rm -rq --cached include; mv include library; cd library; echo 'pace.h export-ignore' > .gitattributes
           git init -q; git add .; git commit -qm quick; cd ..
           git submodule add -q ./library include; git commit -qm library)");
  pace(20);
  shell("git -C include commit -qam slow; git commit -qam bump");
  const std::string words = "ab HEAD~1:spin.cpp spin.cpp --cflag=-Iinclude --samples 12";
  EXPECT_TRUE(contains(assay(words).out, "Failed: 1 slower"));
  shell("rm include/.git; cd include; git init -q");
  EXPECT_TRUE(contains(assay(words).err, "of the submodule include"));
}

TEST_F(Ab, RefusesToBuildARevisionWithAHeaderOfToday) {
  pace(20);
  environment = {"CPATH=include"};
  const Ran ran = assay("ab HEAD:spin.cpp spin.cpp");
  EXPECT_EQ(ran.code, 2);
  EXPECT_TRUE(contains(ran.err, "would be built with today's include/pace.h"));
}

// The shell looks, since the end of a test's command ends all that is below it.
TEST_F(Ab, AKilledOneLeavesNoCopyOfTheRepository) {
  const Ran ran = execute({"sh", "-c", R"(
      "$0" ab HEAD:spin.cpp spin.cpp -I include --samples 100000 &
      until [ -e cache/revisions/0/*/.git ]; do sleep 0.05; done
      kill -9 $!
      for try in $(seq 200); do [ -e cache/revisions/0 ] || exit 0; sleep 0.05; done
      exit 1)",
                           built_path("assay")});
  EXPECT_EQ(ran.code, 0) << ran.err;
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
