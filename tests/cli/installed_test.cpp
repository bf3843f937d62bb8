// An installed copy: users' own builds against it, and what they stored with earlier releases.
#include "base/build_info.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "formats/json.hpp"
#include "results/results_file.hpp"
#include "tests/support/program.hpp"
#include "tests/support/variants.hpp"

namespace assay::testing {
namespace {

namespace fs = std::filesystem;

bool has_cuda() { return !build_info().cuda_compiler.empty(); }

class Installed : public ProgramTest {
 protected:
  void SetUp() override {
    const Ran installed = execute({ASSAY_MESON, "install", "--no-rebuild", "--quiet", "-C",
                                   built_path(""), "--destdir", folder / "stage"});
    ASSERT_EQ(installed.code, 0) << installed.out << installed.err;
    rename(folder / ("stage" ASSAY_PREFIX), prefix);
  }

  // Runs the installed program, which must end with `code`. Returns what it printed.
  std::string run(const std::string& words, int code = 0) {
    std::vector<std::string> command = split(words, ' ');
    command.insert(command.begin(), prefix / "bin/assay");
    return succeed(command, code);
  }

  std::string succeed(const std::vector<std::string>& command, int code = 0) {
    const Ran ran = execute(command);
    EXPECT_EQ(ran.code, code) << join(command, " ") << "\n" << ran.out << ran.err;
    return ran.out;
  }

  fs::path prefix = folder / "prefix";
};

TEST_F(Installed, WorksAfterItsPrefixHasMoved) {
  rename(prefix, folder / "new place");
  prefix = folder / "new place";
  run("new saxpy --cpu");
  EXPECT_TRUE(contains(run("validate --with saxpy.cpp"), "6 cases: 6 passed"));
}

TEST_F(Installed, PkgConfigNamesAllThatAPlugInNeeds) {
  environment = {"PKG_CONFIG_PATH=" + (prefix / "lib/pkgconfig").string()};
  succeed({ASSAY_MESON, "setup", "dot", source_path("examples/plugin")});
  succeed({ASSAY_MESON, "compile", "-C", "dot"});
  succeed({"sh", "-c", "c++ -shared -fPIC \"$0\" $(pkg-config --cflags --libs assay) -o now.so",
           source_path("examples/plugin/dot.cpp")});
  for (const std::string library : {"dot/libdot.so", "now.so"}) {
    EXPECT_TRUE(contains(run("validate --with " + library), "1 case: 1 passed"));
  }
}

TEST_F(Installed, TheCmakeExampleBuildsAndItsTestsRunAssay) {
  if (!has_cuda() || !find_program("cmake")) GTEST_SKIP() << "it needs CUDA and CMake";
  fs::copy(source_path("examples/cmake"), folder / "project");
  const std::string target = split(build_info().gpu_targets, ',')[0];
  succeed({"cmake", "-S", "project", "-B", "b", "-DCMAKE_PREFIX_PATH=" + prefix.string(),
           "-DCMAKE_CUDA_ARCHITECTURES=" + target});
  succeed({"cmake", "--build", "b", "-j", "2"});
  const std::string printed = succeed({"ctest", "--test-dir", "b", "-V"});
  EXPECT_TRUE(
      contains(printed, no_gpu_reason().empty() ? "6 cases: 6 passed" : "a GPU is required"));
}

TEST_F(Installed, WhatEarlierReleasesStoredOpensWhole) {
  const auto measured = [](const std::string& text) {
    Json json = Json::parse(text);
    for (Json& one : json.at("cases")) {
      // These follow from the rest.
      for (const char* derived : {"figures", "doubts", "tuning"}) one.erase(derived);
    }
    return json.dump();
  };
  for (const std::string release : {"e3b3df2", "45c1a97"}) {
    fs::copy(source_path("tests/released/" + release), folder / release,
             fs::copy_options::recursive);
    EXPECT_TRUE(run("check " + release + "/case").starts_with("pass"));
    EXPECT_TRUE(
        contains(run("validate gray_scott/cpu --input " + release + "/case"), "1 case: 1 passed"));
    const std::string results = release + "/results.json";
    EXPECT_TRUE(contains(run(join({"compare", results, results, "particles"}, " ")), "1 same"));
    EXPECT_EQ(measured(results_to_json(results_in(results))), measured(text_of(results)));
  }
}

}  // namespace
}  // namespace assay::testing
