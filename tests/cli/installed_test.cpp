// An installed copy: users' own builds against it, and all that the first release gave them.
#include "core/build_info.hpp"
#include "core/formats/files.hpp"
#include "core/formats/json.hpp"
#include "core/results/results_file.hpp"
#include "core/text.hpp"
#include "tests/support/program.hpp"
#include "tests/support/variants.hpp"

namespace assay::testing {
namespace {

namespace fs = std::filesystem;

std::string released_text(const std::string& name) {
  return read_file(source_path("tests/released/" + name), 1 << 20);
}

bool has_cuda() { return !build_info().cuda_compiler.empty(); }

// The first release's files skip fields in their initialisers, and this nvcc drops all that follow.
bool has_cuda_12_0() { return build_info().cuda_compiler.find(" 12.0.") != std::string_view::npos; }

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

  // The first release's three starters, as its `assay new` wrote them.
  void expect_released_starters_to_pass(const std::string& suffix, bool can_run) {
    const auto start = [&](const std::string& from, const std::string& name) {
      std::string text =
          with_replaced(released_text("templates/" + from + suffix), "THE_NAME", name);
      text = with_replaced(with_replaced(text, "THE_PROBLEM", "jacobi"), "THE_MODEL",
                           suffix == ".cu" ? "naive" : "cpu");
      write(name + suffix, text);
      return " --with " + name + suffix;
    };
    const std::string with =
        start("problem", "saxpy") + start("gray_scott/variant", "mine") + start("variant", "ours");
    EXPECT_TRUE(
        contains(run("run saxpy gray_scott/mine jacobi/ours --suite smoke" + with, can_run ? 0 : 3),
                 can_run ? "3 cases: 3 passed" : "3 cases: 0 passed, 3 skipped"));
  }

  void expect_released_headers_to_compile(const std::string& extension, const std::string& source) {
    std::string includes;
    for (const std::string& header : split(released_text("headers.txt"), '\n')) {
      const bool needs_cuda = header.starts_with("kernels/cuda/");
      if (header.ends_with(extension) && (has_cuda() || !needs_cuda))
        includes += "#include \"" + header + "\"\n";
    }
    write(source, includes + released_text("aggregates.cpp"));
    EXPECT_TRUE(contains(run("validate --with " + source), "1 case: 1 passed"));
  }

  fs::path prefix = folder / "prefix";
};

TEST_F(Installed, WorksAfterItsPrefixHasMoved) {
  rename(prefix, folder / "new place");
  prefix = folder / "new place";
  run("new saxpy --cpu");
  EXPECT_TRUE(contains(run("validate --with saxpy.cpp"), "6 cases: 6 passed"));
}

TEST_F(Installed, PkgConfigNamesAllThatAPlugInNeedsThenAndNow) {
  environment = {"PKG_CONFIG_PATH=" + (prefix / "lib/pkgconfig").string()};
  succeed({ASSAY_MESON, "setup", "dot", source_path("tests/released/examples/plugin"),
           "-Db_lundef=false"});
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

TEST_F(Installed, TheFirstReleasesHeadersCompileAndItsAggregatesOnlyGrow) {
  expect_released_headers_to_compile(".hpp", "all.cpp");
}

TEST_F(Installed, TheFirstReleasesCudaHeadersCompile) {
  if (!has_cuda() || has_cuda_12_0()) GTEST_SKIP() << "it needs CUDA 12.1 or later";
  expect_released_headers_to_compile(".cuh", "all.cu");
}

TEST_F(Installed, TheFirstReleasesCpuStartersPass) {
  expect_released_starters_to_pass(".cpp", true);
}

TEST_F(Installed, TheFirstReleasesGpuStartersAndExamplesGetTheirVerdicts) {
  if (!has_cuda() || has_cuda_12_0()) GTEST_SKIP() << "it needs CUDA 12.1 or later";
  const bool has_gpu = no_gpu_reason().empty();
  expect_released_starters_to_pass(".cu", has_gpu);
  fs::copy(source_path("tests/released/examples"), folder.path(), fs::copy_options::recursive);
  const std::string with = " --with softmax.cu --with reduce.cu";
  EXPECT_TRUE(contains(run("run --suite smoke" + with, has_gpu ? 0 : 3),
                       has_gpu ? "8 cases: 8 passed" : "8 skipped"));
  EXPECT_TRUE(contains(run("audit" + with), " 0 survived"));
}

TEST_F(Installed, WhatTheFirstReleaseStoredOpensWhole) {
  fs::copy(source_path("tests/released/case"), folder / "case", fs::copy_options::recursive);
  EXPECT_TRUE(run("check case").starts_with("pass"));
  EXPECT_TRUE(contains(run("validate gray_scott/cpu --input case"), "1 case: 1 passed"));

  write("results.json", released_text("results.json"));
  EXPECT_TRUE(contains(run("compare results.json results.json"), "2 same"));
  const auto measured = [](const std::string& text) {
    Json json = Json::parse(text);
    for (Json& one : json.at("cases")) {
      for (const char* derived : {"figures", "doubts"}) one.erase(derived);
    }
    return json.dump();
  };
  EXPECT_EQ(measured(results_to_json(results_in("results.json"))),
            measured(released_text("results.json")));
}

TEST(PublicInterface, IsAllThatTheTemplatesAndExamplesInclude) {
  int files = 0;
  for (const char* top : {"templates", "examples"}) {
    for (const auto& entry : fs::recursive_directory_iterator(source_path(top))) {
      if (entry.path().extension() != ".cu" && entry.path().extension() != ".cpp") continue;
      ++files;
      for (const char* inner : {"#include \"core/", "#include \"kernels/"}) {
        EXPECT_FALSE(contains(read_file(entry.path(), 1 << 20), inner)) << entry.path();
      }
    }
  }
  EXPECT_GT(files, 8);
}

}  // namespace
}  // namespace assay::testing
