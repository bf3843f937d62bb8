// The commit and the dirty state of the user's own files.
#include "base/scoped_variable.hpp"
#include "base/text.hpp"
#include "run/source_state.hpp"
#include "tests/support/program.hpp"

namespace assay::testing {
namespace {

class UsersRepository : public ProgramTest {
 protected:
  void SetUp() override {
    if (!find_program("git")) GTEST_SKIP() << "there is no git";
    environment = {"GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1"};
    write("repo/src/-k [1].cu", "");
    write("repo/k.hpp", "");
    git({"init"});
  }

  std::string git(std::vector<std::string> words) {
    words.insert(words.begin(), {"git", "-C", "repo", "-c", "user.name=A", "-c", "user.email=a@a"});
    const Ran ran = execute(words);
    EXPECT_EQ(ran.code, 0) << ran.err;
    return std::string(trim(ran.out));
  }

  std::string commit() {
    git({"add", "."});
    git({"commit", "--message=Change"});
    return git({"rev-parse", "HEAD"}).substr(0, 12);
  }

  std::string state_of(std::string_view file) const {
    const UsersFile plugin{.path = folder / file};
    const std::vector<SourceFile> sources = source_states({plugin, plugin});
    EXPECT_EQ(sources.size(), 1U);
    return sources.at(0).commit + (sources[0].dirty ? " dirty" : "");
  }

 private:
  // The tests themselves may run in a hook, and their folder may lie in a repository.
  ScopedVariable repository_{"GIT_DIR", std::nullopt};
  ScopedVariable index_{"GIT_INDEX_FILE", std::nullopt};
  ScopedVariable ceiling_{"GIT_CEILING_DIRECTORIES", folder.path().parent_path().string()};
};

TEST_F(UsersRepository, IsDirtyWithAChangedHeaderButNotWithResults) {
  const std::string head = commit();
  write("repo/results/results.json", "");
  EXPECT_EQ(state_of("repo/src/-k [1].cu"), head);
  write("repo/k.hpp", "changed");
  EXPECT_EQ(state_of("repo/src/-k [1].cu"), head + " dirty");
  git({"add", "k.hpp"});
  EXPECT_EQ(state_of("repo/src/-k [1].cu"), head + " dirty");
}

TEST_F(UsersRepository, AnUncommittedSourceIsDirtyButABuiltLibraryIsNot) {
  const std::string head = commit();
  write("repo/new.py", "");
  write("repo/libk.so", "");
  EXPECT_EQ(state_of("repo/new.py"), head + " dirty");
  EXPECT_EQ(state_of("repo/libk.so"), head);
}

TEST_F(UsersRepository, ThereIsNoCommitBeforeTheFirstOutsideItOrWithoutGit) {
  git({"add", "."});
  EXPECT_EQ(state_of("repo/k.hpp"), "");
  commit();
  write("outside.cu", "");
  EXPECT_EQ(state_of("outside.cu"), "");
  const ScopedVariable path("PATH", "/nonexistent");
  EXPECT_EQ(state_of("repo/k.hpp"), "");
}

TEST_F(UsersRepository, IsFoundThroughALinkAndFromAHook) {
  const std::string head = commit();
  create_symlink(folder / "repo/src/-k [1].cu", folder / "link.cu");
  const ScopedVariable repository("GIT_DIR", ".git");
  const ScopedVariable index("GIT_INDEX_FILE", ".git/index");
  EXPECT_EQ(state_of("link.cu"), head);
}

TEST_F(UsersRepository, ResultsRecordItAndAComparisonShowsBothSides) {
  const std::string first = commit();
  copy_file(built_path("tests/plugins/libmistaken.so"), folder / "repo/k.so");
  const std::string run = "run mistaken --with repo/k.so --device cpu --samples 1 --out ";
  ASSERT_EQ(assay(run + "old").code, 0);
  const std::string second = commit();
  write("repo/k.hpp", "changed");
  ASSERT_EQ(assay(run + "new").code, 0);
  EXPECT_EQ(results_in("old/results.json").context.sources.at(0).file, "repo/k.so");
  const std::string text = assay("compare old new --format md").out;
  EXPECT_TRUE(contains(text, "commit " + first + ", "));
  EXPECT_TRUE(contains(text, "commit " + second + " with uncommitted changes, "));
  const std::string json = assay("compare old new --format json").out;
  EXPECT_TRUE(contains(json, "\"commit\": \"" + second + "\",\n  \"dirty\": true"));
}

}  // namespace
}  // namespace assay::testing
