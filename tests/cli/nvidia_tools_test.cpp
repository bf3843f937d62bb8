// `assay validate --sanitize` with the real tool, and what is said where NVIDIA's tools are
// missing.
#include <algorithm>

#include "plugins/tools.hpp"
#include "tests/cli/unruly.hpp"
#include "tests/support/variants.hpp"

namespace assay::testing {
namespace {

using NvidiaTools = UnrulyTest;

TEST_F(NvidiaTools, AMissingOneIsExit3WithTheRemedy) {
  environment = {"PATH=/nonexistent", "CUDA_HOME=/nonexistent"};
  for (const auto& [words, remedy] :
       {std::pair("profile particles", "install Nsight Compute"),
        std::pair("profile particles --tool nsys", "install Nsight Systems"),
        std::pair("validate --sanitize", "sanitizer package")}) {
    const Ran ran = assay(words);
    EXPECT_EQ(ran.code, 3);
    EXPECT_TRUE(contains(ran.err, remedy));
  }
}

TEST_F(NvidiaTools, TheSanitizerFindsWhatTheAnswerDoesNotShow) {
  ASSAY_NEEDS_GPU();
  if (!find_tool(kSanitizer)) GTEST_SKIP() << "there is no compute-sanitizer";
  const Ran ran = assay(
      "validate unruly/gpu_honest unruly/gpu_rea* unruly/gpu_races --sanitize --with unruly.so "
      "--out o");
  EXPECT_EQ(ran.code, 1) << ran.err;
  const Results results = results_in("o/results.json");
  EXPECT_EQ(case_of(results, "gpu_honest").verdict.status, Status::kPass);
  EXPECT_TRUE(contains(case_of(results, "gpu_races").verdict.reason, "racecheck: "));
  EXPECT_TRUE(contains(case_of(results, "gpu_reads_after").verdict.reason,
                       "memcheck: Invalid __global__ read"));
  EXPECT_TRUE(
      contains(case_of(results, "gpu_reads_scratch").verdict.reason, "initcheck: Uninitialized"));
}

// Its workloads have plans with and without clusters, and with more steps than the ring has stages.
TEST_F(NvidiaTools, TheSanitizerFindsNothingInProductsThatShareMemoryBetweenBlocks) {
  ASSAY_NEEDS_GPU();
  if (!find_tool(kSanitizer)) GTEST_SKIP() << "there is no compute-sanitizer";
  const Ran ran = assay("validate gemm/few_rows --sanitize --out o");
  const Results results = results_in("o/results.json");
  const auto is_skipped = [](const CaseResult& one) {
    return one.verdict.status == Status::kSkipped;
  };
  if (std::ranges::all_of(results.cases, is_skipped)) GTEST_SKIP() << "it needs a Hopper GPU";
  EXPECT_EQ(ran.code, 0) << ran.out;
}

}  // namespace
}  // namespace assay::testing
