// `assay new`, --with, --tune and `assay audit`, as someone with a kernel of their own uses them.
#include <algorithm>

#include "base/build_info.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "core/registry.hpp"
#include "formats/npy.hpp"
#include "tests/cli/unruly.hpp"
#include "tests/support/variants.hpp"

namespace assay::testing {
namespace {

// y = FACTOR * x under a plain tolerance. It is right only if the header says 2.
constexpr const char* kDoubling = R"(
#include "assay/bounds.hpp"
#include "assay/error.hpp"
#include "assay/register.hpp"
#include "factor.hpp"
using namespace assay;
static_assert(STEP > 0, "STEP must be positive");
static const Register problem{Problem{
    .name = "doubling",
    .params = {real_param("rtol", 1e-6)},
    .arrays = {{"x", Role::kIn, DType::kFloat32, {64}}, {"y", Role::kOut, DType::kFloat32, {64}}},
    .solve = [](const Workload& workload, Expected& expected) {
      for (int i = 0; i < 64; ++i) expected.value("y")[i] = 2 * workload.input<float>("x")[i];
      use_plain_tolerance(expected, workload.params.real("rtol"), 0);
    }}};
static const Register variant{{.problem = "doubling", .name = "loop"}, +[](Bind& bind) -> CpuLaunch {
  return [x = bind.array<float>("x"), y = bind.array<float>("y")] {
    if (STEP > 2) throw Unsupported("too many threads");
    for (int i = 0; i < 64; ++i) y[i] = FACTOR * x[i];
  };
}};
)";

class OwnKernel : public UnrulyTest {
 protected:
  std::int64_t cached_objects() const {
    return std::ranges::count_if(
        std::filesystem::directory_iterator(folder / "cache/objects"),
        [](const auto& entry) { return entry.path().extension() == ".o"; });
  }

  void expect_starters_to_pass(const std::string& flag, const std::string& suffix) {
    std::string with;
    for (const std::string name : {"saxpy", "gray_scott/mine", "radius_search/ours"}) {
      const std::string file = split(name, '/').back() + suffix;
      ASSERT_EQ(assay_with(flag.empty() ? std::vector<std::string>{"new", name}
                                        : std::vector<std::string>{"new", name, flag})
                    .out,
                file + "\n");
      EXPECT_LT(std::ranges::count(text_of(file), '\n'), 60);
      with += " --with " + file;
    }
    const Ran ran =
        assay("run saxpy gray_scott/mine radius_search/ours --suite smoke --out o" + with);
    EXPECT_EQ(ran.code, 0) << ran.out << ran.err;
    EXPECT_EQ(std::ranges::count_if(results_in("o/results.json").cases, &CaseResult::timed), 3);
    EXPECT_EQ(assay("validate --with saxpy" + suffix).code, 0);
    EXPECT_EQ(assay("audit --with saxpy" + suffix).code, 0);
  }
};

TEST_F(OwnKernel, StartersForTheCpuPassAsWritten) { expect_starters_to_pass("--cpu", ".cpp"); }

TEST_F(OwnKernel, StartersForTheGpuPassAsWritten) {
  ASSAY_NEEDS_GPU();
  expect_starters_to_pass("", ".cu");
}

TEST_F(OwnKernel, NewReplacesNoFileAndRepeatsNoName) {
  write("mine.cu", "my work");
  for (const char* name :
       {"mine", "gray_scott/mine", "particles", "particles/cpu", "a-b", "nothing/x"}) {
    EXPECT_EQ(assay_with({"new", name}).code, 2) << name;
  }
  EXPECT_EQ(text_of("mine.cu"), "my work");
}

TEST_F(OwnKernel, IsCompiledAgainOnlyWhenSomethingThatItReadsChanges) {
  const std::string source = "my \"odd\" $folder, it's/double up.cpp";
  write(source, kDoubling);
  write("some headers/factor.hpp", "#define FACTOR 2\n");
  const auto with = [&](std::vector<std::string> words) {
    words.insert(words.end(), {"--with", source, "-I", "some headers", "-DSTEP=1", "-lm"});
    return assay_with(words);
  };
  const Ran ran = with({"run", "--samples=1", "--out=o"});
  ASSERT_EQ(ran.code, 0) << ran.err;
  EXPECT_TRUE(contains(ran.out, "rtol 1e-06, atol 0"));
  EXPECT_EQ(results_in("o/results.json").cases.size(), 1U);

  EXPECT_EQ(with({"audit"}).code, 0);
  const Ran loose = with({"audit", "--set", "rtol=0.05"});
  EXPECT_EQ(loose.code, 1);
  EXPECT_TRUE(contains(loose.out, "is too loose"));
  EXPECT_TRUE(contains(loose.out, "2 survived"));
  // It notices a nudge of 1%, but not half-precision inputs.
  EXPECT_TRUE(contains(with({"audit", "--set", "rtol=0.002"}).out, "lost_precision      SURVIVED"));
  EXPECT_EQ(cached_objects(), 1);

  write("some headers/factor.hpp", "#define FACTOR 3\n");
  EXPECT_EQ(with({"validate"}).code, 1);
  EXPECT_EQ(cached_objects(), 2);
}

TEST_F(OwnKernel, TuningSkipsWhatDoesNotCompileOrDeclinesAndNamesAWinner) {
  write("doubling.cpp", kDoubling);
  write("factor.hpp", "#define FACTOR 2\n");
  const Ran ran =
      assay("run doubling/loop --with doubling.cpp --tune STEP=0,1,3 --samples 3 --out o");
  ASSERT_EQ(ran.code, 0) << ran.out << ran.err;
  const Results results = results_in("o/results.json");
  EXPECT_EQ(case_of(results, "loop[STEP=1]").id, "doubling/loop[STEP=1]");
  EXPECT_TRUE(contains(case_of(results, "loop[STEP=0]").verdict.reason, "STEP must be positive"));
  EXPECT_TRUE(contains(case_of(results, "loop[STEP=3]").verdict.reason, "too many threads"));
  EXPECT_TRUE(contains(ran.out, "winner of doubling/loop: STEP=1"));
}

TEST_F(OwnKernel, AReferenceIsSolvedOnceUntilItsCodeChanges) {
  write("slow.cpp", R"(#include <assay/assay.hpp>
    #include <unistd.h>
    #include <cstdio>
    using namespace assay;
    static const Register slow{Problem{.name = "slow", .arrays = {{"n", Role::kOut, DType::kInt8}},
      .solve = [](const Workload&, Expected& expected) { fputs("solving\n", stderr); usleep(250000); expected.values.at("n").set(0, N); }}};)");
  write("variant.cpp", R"(#include <assay/assay.hpp>
    static const assay::Register one{{.problem = "slow", .name = "one"}, +[](assay::Bind& bind) -> assay::CpuLaunch {
      return [n = bind.array<char>("n")] { *n = 1; }; }};)");
  const auto solves = [&](const std::string& more) {
    const Ran ran =
        assay("run --with slow.cpp --with variant.cpp --samples 1 --out o --overwrite " + more);
    return std::ranges::count(split(ran.err, '\n'), "solving");
  };
  EXPECT_EQ(solves("-DN=1 --repeat 2"), 1);
  write("variant.cpp", with_replaced(text_of("variant.cpp"), "*n = 1", "*n = 3 - 2; usleep(1)")
                           .insert(0, "#include <unistd.h>\n"));
  EXPECT_EQ(solves("-DN=1"), 0);
  EXPECT_EQ(results_in("o/results.json").cases.at(0).accuracy, "int");
  EXPECT_EQ(solves("-DN=1 --no-store"), 1);
  EXPECT_GE(solves("-DN=2"), 1);
  EXPECT_EQ(results_in("o/results.json").cases.at(0).verdict.status, Status::kWrong);
}

TEST_F(OwnKernel, AReferenceThatReadsOutsideIsStoredOnlyByItsIdentity) {
  write("reads.cpp", R"(#include <assay/assay.hpp>
    #include <unistd.h>
    #include <fstream>
    using namespace assay;
    static int wanted() { int value = 0; READ; return value; }
    static const Register reads{Problem{.name = "reads", .arrays = {{"n", Role::kOut, DType::kInt8}},
      .solve = [](const Workload&, Expected& expected) { usleep(250000); expected.values.at("n").set(0, wanted()); },
      .identity = IDENTITY}};
    static const Register two{{.problem = "reads", .name = "two"}, +[](Bind& bind) -> CpuLaunch {
      return [n = bind.array<char>("n")] { *n = 2; }; }};)");
  const auto outcomes = [&](const std::string& read, const std::string& identity) {
    std::string seen;
    for (const std::string value : {"2", "2", "3"}) {
      write("wanted.txt", value);
      environment = {"WANTED=" + value};
      assay_with({"validate", "--with=reads.cpp", "--out=o", "--overwrite", "-DREAD=" + read,
                  "-DIDENTITY=" + identity});
      const CaseResult result = results_in("o/results.json").cases.at(0);
      seen += std::string(status_name(result.verdict.status)) +
              (result.reference.stored ? " stored, " : ", ");
    }
    return seen;
  };
  const std::string from_file = "std::ifstream(\"wanted.txt\") >> value";
  EXPECT_EQ(outcomes(from_file, "nullptr"), "pass, pass, wrong, ");
  EXPECT_EQ(outcomes("value = *getenv(\"WANTED\") - '0'", "nullptr"), "pass, pass, wrong, ");
  EXPECT_EQ(outcomes(from_file, "[](const Workload&) { return std::to_string(wanted()); }"),
            "pass, pass stored, wrong, ");
}

TEST_F(OwnKernel, AVariantOfAnotherElementTypeIsNotInTheTable) {
  write("narrow.cpp", R"(#include <assay/assay.hpp>
    static const assay::Register narrow{{.name = "narrow", .declines = assay::gemm::unless_16_bit}, +[](const assay::gemm::Matrices&) {}};)");
  const Ran ran =
      assay("run gemm/cpu gemm/narrow --with narrow.cpp --suite smoke --set dtype=float32");
  EXPECT_FALSE(contains(ran.out, "narrow"));
  EXPECT_TRUE(contains(ran.out, "Skipped 1 case of an element type"));
  EXPECT_TRUE(contains(ran.out, "statistical bound"));
}

TEST_F(OwnKernel, ACompilersErrorsAppearAsItWroteThem) {
  write("it's broken.cpp", "int main() {\n  return nonsense;\n}\n");
  const Ran ran = assay_with({"run", "--with", "it's broken.cpp"});
  EXPECT_EQ(ran.code, 2);
  EXPECT_TRUE(contains(ran.err, "it's broken.cpp:2:"));
  EXPECT_TRUE(contains(ran.err, "nonsense"));
}

TEST_F(OwnKernel, ADuplicateOrAnIncompatibleBuildIsRefused) {
  copy_file(folder / "unruly.so", folder / "again.so");
  const Ran twice = assay("list --with unruly.so --with again.so");
  EXPECT_EQ(twice.code, 2);
  EXPECT_TRUE(contains(twice.err, "duplicate problem name 'unruly'"));
  // The old string type changes the size of everything in the interface.
  write("old.cpp", "#include \"assay/register.hpp\"\n");
  const Ran old = assay("list --with old.cpp -D_GLIBCXX_USE_CXX11_ABI=0");
  EXPECT_EQ(old.code, 2);
  EXPECT_TRUE(contains(old.err, "incompatible build"));
}

TEST_F(OwnKernel, AuditCatchesEveryBuiltInMutantWithoutAGpu) {
  const Ran ran = assay("audit --device cpu --budget 0.5");
  EXPECT_EQ(ran.code, 0) << ran.out << ran.err;
  const std::vector<std::string> lines = split(ran.out, '\n');
  for (const Problem* problem : all_problems()) {
    for (const RegisteredVariant* mutant : mutants_of(*problem)) {
      EXPECT_TRUE(std::ranges::any_of(lines, [&](const std::string& line) {
        return line.starts_with(mutant->name + " ") && contains(line, "caught");
      })) << mutant->name;
    }
  }
  EXPECT_TRUE(contains(ran.out, "it holds integers"));
  EXPECT_TRUE(contains(ran.out, "Left untried"));
}

TEST_F(OwnKernel, TheSoftmaxExamplePassesItsAuditAndRejectsZeros) {
  if (build_info().cuda_compiler.empty()) GTEST_SKIP() << "this build has no CUDA";
  std::filesystem::copy(source_path("examples/softmax.cu"), folder.path());
  const Ran audited = assay("audit --with softmax.cu");
  EXPECT_EQ(audited.code, 0) << audited.out << audited.err;
  ASSERT_EQ(
      assay(
          "simulate softmax/reference --with softmax.cu --set rows=2 --set dtype=bfloat16 --out s")
          .code,
      0);
  Array zeros(DType::kBFloat16, {2, 8192});
  zeros.fill_bytes(0);
  write_npy(folder / "s/output/y.npy", zeros);
  EXPECT_TRUE(assay("check s --with softmax.cu").out.starts_with("wrong"));
}

TEST_F(OwnKernel, TheExamplesPassOnTheGpu) {
  ASSAY_NEEDS_GPU();
  for (const char* example : {"examples/softmax.cu", "examples/reduce.cu"}) {
    for (const char* command : {"validate", "audit"}) {
      const Ran ran = assay_with({command, "--with", source_path(example)});
      EXPECT_EQ(ran.code, 0) << ran.out << ran.err;
    }
  }
}

}  // namespace
}  // namespace assay::testing
