// What must hold for every registered problem: both sides of its bound, and usable suites.
#include "assay/error.hpp"
#include "base/build_info.hpp"
#include "core/settings.hpp"
#include "core/workload.hpp"
#include "tests/support/variants.hpp"
#include "validate/judge.hpp"
#include "worker/planning.hpp"

namespace assay::testing {
namespace {

std::vector<Params> workloads_in(const Problem& problem, const Sizes& sizes, Side side) {
  const auto& entries = side == Side::kCpu && !sizes.cpu.empty() ? sizes.cpu : sizes.gpu;
  std::vector<Params> all;
  for (const std::string& settings : entries) {
    for (const Params& given : sweep(problem.params, settings)) {
      all.push_back(complete_params(problem, given));
    }
  }
  return all;
}

// Solves the workload once for all of them. Returns how many took it.
int check_variants(const Workload& workload, Side side) {
  const Problem& problem = *workload.problem;
  const Expected expected = solve_workload(workload);
  int checked = 0;
  for (const RegisteredVariant* variant : variants_of(problem)) {
    if (variant->side != side) continue;
    SCOPED_TRACE(case_id(problem, variant->name, workload.params));
    try {
      const Accuracy& accuracy = find_accuracy(problem, variant->accuracy);
      const Verdict verdict = judge_outputs(workload, for_accuracy(workload, expected, accuracy),
                                            run_variant(*variant, workload, &expected));
      EXPECT_EQ(status_name(verdict.status), "pass") << verdict.reason;
      EXPECT_LE(verdict.bound_used, 0.5);
      ++checked;
    } catch (const Unsupported&) {
      continue;
    }
  }
  return checked;
}

class EveryProblem : public ::testing::TestWithParam<const Problem*> {
 protected:
  static const Problem& problem() { return *GetParam(); }

  static void check_awkward_workloads(Side side) {
    const std::vector<Params> workloads = workloads_in(problem(), problem().suites.awkward, side);
    ASSERT_FALSE(workloads.empty());
    for (const Params& params : workloads) {
      EXPECT_GT(check_variants(generate_workload(problem(), params), side), 0)
          << "no variant takes " << workload_key(problem(), params);
    }
  }
};

TEST_P(EveryProblem, CpuVariantsUseAtMostHalfTheBoundOnAwkwardWorkloads) {
  check_awkward_workloads(Side::kCpu);
}

TEST_P(EveryProblem, GpuVariantsUseAtMostHalfTheBoundOnAwkwardWorkloads) {
  ASSAY_NEEDS_GPU();
  check_awkward_workloads(Side::kGpu);
}

TEST_P(EveryProblem, EachMutantExceedsTheBoundOnItsWorkload) {
  ASSERT_FALSE(mutants_of(problem()).empty());
  for (const RegisteredVariant* mutant : mutants_of(problem())) {
    if (mutant->side == Side::kGpu && !no_gpu_reason().empty()) continue;
    const Verdict verdict = judge_variant(*mutant, workload_of(problem().name, mutant->caught_on));
    EXPECT_EQ(status_name(verdict.status), "wrong") << mutant->name;
    EXPECT_GT(verdict.bound_used, 1) << mutant->name;
  }
}

TEST_P(EveryProblem, EachSuiteHasValidSettingsForBothSides) {
  const Suites& suites = problem().suites;
  for (const Sizes* sizes : {&suites.smoke, &suites.standard, &suites.full, &suites.sanitized}) {
    EXPECT_FALSE(workloads_in(problem(), *sizes, Side::kGpu).empty());
    EXPECT_FALSE(workloads_in(problem(), *sizes, Side::kCpu).empty());
  }
}

std::string baseline_of(const std::string& problem, Sizing sizing) {
  sizing.suite = Suite::kDefaults;
  const Job job{{.problem = problem, .variants = {{"cpu"}}}, Task::kPlan, "", {}, sizing};
  return plan_problem(job, nullptr).at(0).cases.at(0).baseline;
}

TEST_P(EveryProblem, TheBaselineWithoutAGpuIsCpu) {
  EXPECT_EQ(baseline_of(problem().name, {.no_gpu_reason = "none"}), "cpu");
}

INSTANTIATE_TEST_SUITE_P(, EveryProblem, ::testing::ValuesIn(all_problems()),
                         [](const auto& test) { return test.param->name; });

TEST(Ladders, StartFromThePlainestGpuVariant) {
  if (build_info().cuda_compiler.empty()) GTEST_SKIP() << "this build has no GPU variants";
  EXPECT_EQ(baseline_of("particles", {}), "aos");
  EXPECT_EQ(baseline_of("gray_scott", {}), "naive");
  EXPECT_EQ(baseline_of("pic_field", {}), "jacobi_dense");
  EXPECT_EQ(baseline_of("pic_field", {.settings = {"cells=2^24"}}),
            "cufft");  // the others decline
}

}  // namespace
}  // namespace assay::testing
