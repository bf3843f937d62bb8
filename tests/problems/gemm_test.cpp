// gemm against a closed form, and its bound against what it must catch.
#include "core/workload.hpp"
#include "tests/support/variants.hpp"
#include "validate/judge.hpp"

namespace assay::testing {
namespace {

// With a[i, t] = i + 1 and b[j, t] = (t + j) mod 3, over 3 * 24 terms, c[i, j] = 72 * (i + 1), but
// for the one term that is raised.
Workload known_product(const std::string& dtype) {
  Workload workload = workload_of("gemm", "m=5 n=7 k=72 out=float32 dtype=" + dtype);
  for (int t = 0; t < 72; ++t) {
    for (int i = 0; i < 5; ++i) workload.inputs.at("a").set(i * 72 + t, i + 1);
    for (int j = 0; j < 7; ++j)
      workload.inputs.at("b").set(j * 72 + t, (t + j) % 3 + (t == 71 ? j : 0));
  }
  return workload;
}

void expect_known_product(const Array& c) {
  for (int i = 0; i < 5; ++i) {
    for (int j = 0; j < 7; ++j) EXPECT_EQ(c.get(i * 7 + j), (72 + j) * (i + 1));
  }
}

TEST(GemmReference, GivesTheClosedForm) {
  expect_known_product(solve_workload(known_product("float16")).values.at("c"));
}

TEST(GemmReference, JoinsItsBlocksAsAPlainLoopWould) {
  const Workload workload = workload_of("gemm", "m=515 n=1030 k=5");
  const Array c = solve_workload(workload).values.at("c");
  const auto a = workload.input<float>("a");
  const auto b = workload.input<float>("b");
  for (std::int64_t at = 0; at < c.size(); at += 101) {
    double sum = 0;
    for (int t = 0; t < 5; ++t) sum += double{a[at / 1030 * 5 + t]} * b[at % 1030 * 5 + t];
    ASSERT_NEAR(c.get(at), sum, 1e-14);
  }
}

TEST(GemmReference, SaysWhichBoundItUsed) {
  EXPECT_EQ(solve_workload(workload_of("gemm", "m=4 n=4 k=4096")).kind, BoundKind::kStatistical);
  EXPECT_EQ(solve_workload(workload_of("gemm", "m=4 n=4 k=2")).kind, BoundKind::kWorstCase);
}

TEST(GemmReference, OnIntegersALostTermShowsAtAnyLength) {
  const Workload workload = workload_of("gemm", "m=8 n=8 k=2^18 init=integers");
  EXPECT_TRUE(passes(variant_with(*workload.problem, {"cpu"}), workload));
  EXPECT_EQ(judge_variant(variant_with(*workload.problem, {"term_dropped"}), workload).status,
            Status::kWrong);
}

TEST(GemmReference, Tf32OperandsPassInTheirOwnClassAndADroppedTermDoesNot) {
  const Workload workload = workload_of("gemm", "m=32 n=32 k=512");
  const Expected expected =
      for_accuracy(workload, solve_workload(workload), find_accuracy(*workload.problem, "tf32"));
  const auto status = [&](const char* mutant) {
    return judge_outputs(workload, expected,
                         run_variant(variant_with(*workload.problem, {mutant}), workload))
        .status;
  };
  EXPECT_EQ(status("tf32_as_f32"), Status::kPass);
  EXPECT_EQ(status("term_dropped"), Status::kWrong);
}

using Gemm = EveryVariant;

TEST_P(Gemm, GivesTheClosedFormInEveryTypeThatItTakes) {
  int taken = 0;
  for (const char* dtype : {"float32", "bfloat16", "float16"}) {
    try {
      expect_known_product(run_variant(variant(), known_product(dtype)).at("c"));
      ++taken;
    } catch (const Unsupported&) {
      continue;
    }
  }
  if (taken == 0) GTEST_SKIP() << "it declines this GPU";
}

ASSAY_FOR_EVERY_VARIANT(Gemm, "gemm");

}  // namespace
}  // namespace assay::testing
