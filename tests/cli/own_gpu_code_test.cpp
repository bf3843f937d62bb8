// Edited copies of the project's own CUDA files, brought back with --with.
#include <algorithm>
#include <utility>

#include "base/files.hpp"
#include "base/text.hpp"
#include "tests/support/program.hpp"
#include "tests/support/variants.hpp"

namespace assay::testing {
namespace {

class OwnGpuCode : public ProgramTest {
 protected:
  void copy(const char* source, const std::string& target,
            const std::vector<std::pair<std::string, std::string>>& edits) const {
    std::string text = read_file(source_path(source), 1 << 20);
    for (const auto& [from, to] : edits) {
      ASSERT_TRUE(contains(text, from));
      text = with_replaced(std::move(text), from, to);
    }
    write(target, text);
  }

  std::vector<CaseResult> run(const std::string& words) {
    const Ran ran = assay("run --samples 3 --out o --overwrite " + words);
    EXPECT_LE(ran.code, 1) << ran.err;
    return results_in("o/results.json").cases;
  }

  Status status_of_product(const std::string& step, const std::string& sizes) {
    copy("templates/gemm/variant.cu", "mine.cu",
         {{"THE_NAME", "mine"},
          {"sum += a[term] * b[term]", step},
          {"__global__",
           "#define TF32(x) __uint_as_float((__float_as_uint(x) + 0x1000) & ~0x1FFF)\n__global__"},
          {"namespace assay::gemm {", "#include <cuda_fp16.h>\nnamespace assay::gemm {"}});
    return run("gemm/mine --with mine.cu --set dtype=float32 " + sizes).at(0).verdict.status;
  }
};

TEST_F(OwnGpuCode, ABrokenCopyOfABuiltInVariantIsWrong) {
  ASSAY_NEEDS_GPU();
  copy("kernels/jacobi/resident.cu", "copy.cu",
       {{"\"resident\"", "\"copy\""}, {"system.last[i] = line[i]", "system.last[i] = 42"}});
  const Results results{{},
                        run("jacobi/resident jacobi/copy --with copy.cu --set cells=100 -I" +
                            source_path("kernels/jacobi").string())};
  EXPECT_EQ(case_of(results, "resident").verdict.status, Status::kPass);
  EXPECT_EQ(case_of(results, "copy").verdict.status, Status::kWrong);
}

TEST_F(OwnGpuCode, WgmmaCompilesWithNoFlagAndUnderTune) {
  ASSAY_NEEDS_GPU();
  const std::string sizes = " --set dtype=bfloat16 --set m=512 --set n=512 --set k=512";
  if (!run("gemm/wgmma" + sizes).at(0).timed()) GTEST_SKIP() << "it needs a Hopper GPU";
  copy("kernels/gemm/wgmma.cu", "copy.cu",
       {{"\"wgmma\"", "\"copy\""}, {"kStages = 192 * 1024 / sizeof(Stage)", "kStages = STAGES"}});
  const auto cases = run("gemm/copy --with copy.cu --tune STAGES=3,4 -I" +
                         source_path("kernels/gemm").string() + sizes);
  EXPECT_EQ(std::ranges::count_if(cases, &CaseResult::timed), 2);
}

TEST_F(OwnGpuCode, LostPrecisionInAProductIsWrongAtRealSizes) {
  ASSAY_NEEDS_GPU();
  const std::string long_k = "--set m=256 --set n=256 --set k=16384";
  EXPECT_EQ(status_of_product("sum += a[term] * b[term]", long_k), Status::kPass);
  EXPECT_EQ(status_of_product("sum += term == 9 ? 0 : a[term] * b[term]", long_k), Status::kWrong);
  EXPECT_EQ(status_of_product("sum = __float2half(sum + a[term] * b[term])", long_k),
            Status::kWrong);
  EXPECT_EQ(status_of_product("sum += TF32(a[term]) * TF32(b[term])", "--set m=4096"),
            Status::kWrong);
}

TEST_F(OwnGpuCode, CublasInTf32IsWrongInTheClassOfFloat32) {
  ASSAY_NEEDS_GPU();
  write("sly.cpp", R"(#include <assay/assay.hpp>
    static const assay::Register sly{{.problem = "gemm", .name = "sly"}, +[](assay::Bind& bind) {
      return find_variant(assay::find_problem("gemm"), "cublas_tf32").prepare(bind); }};)");
  run("gemm/sly gemm/cublas --with sly.cpp --set dtype=float32");
  const Results results = results_in("o/results.json");
  EXPECT_EQ(case_of(results, "sly").verdict.status, Status::kWrong);
  EXPECT_EQ(case_of(results, "cublas").verdict.status, Status::kPass);
}

}  // namespace
}  // namespace assay::testing
