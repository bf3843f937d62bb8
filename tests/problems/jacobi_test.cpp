// Closed forms of the weighted Jacobi iteration, and the rule for stopping.
#include <cmath>
#include <numbers>

#include "base/format.hpp"
#include "tests/problems/known_answer.hpp"
#include "tests/support/support.hpp"
#include "validate/judge.hpp"

namespace assay::testing {
namespace {

// b = cos(theta * i) on 1,500 cells, of which a sweep leaves the share lambda unsolved.
struct JacobiMode {
  static constexpr int kCells = 1500;
  static constexpr double kTheta = 2 * std::numbers::pi * 60 / kCells;
  static inline const double kLambda = 1 - 0.7 * (1 - std::cos(kTheta));

  static Workload workload(const std::string& settings) {
    Workload workload = workload_of("jacobi", "cells=1500 " + settings);
    for (int i = 0; i < kCells; ++i) workload.input<double>("b")[i] = std::cos(kTheta * (i % 25));
    return workload;
  }

  // J - phi is -b/2 at first, and shrinks by lambda.
  static double change_in(int sweep) {
    double sum = 0;
    for (int i = 0; i < kCells; ++i) sum += std::abs(std::cos(kTheta * (i % 25)));
    return sum / 2 * std::pow(kLambda, sweep);
  }
};

using Jacobi = KnownAnswer;

TEST_P(Jacobi, ACosineApproachesItsSolutionGeometrically) {
  const Workload workload = JacobiMode::workload("max_sweeps=137");
  const Arrays end = outputs_of(workload);
  EXPECT_EQ(end.at("sweeps").get(0), 137);
  EXPECT_EQ(end.at("converged").get(0), 0);
  const double factor =
      -(1 - std::pow(JacobiMode::kLambda, 137)) / (2 - 2 * std::cos(JacobiMode::kTheta));
  for (int i = 0; i < JacobiMode::kCells; ++i) {
    ASSERT_NEAR(end.at("phi").get(i), factor * workload.input<double>("b")[i], 1e-12) << i;
  }
}

TEST_P(Jacobi, StopsAfterTheFirstCheckThatMeetsTheTolerance) {
  for (const auto& [margin, sweeps] : {std::pair(1.0001, 301), std::pair(0.9999, 401)}) {
    const Arrays end = outputs_of(
        JacobiMode::workload(fmt::format("tolerance={}", margin * JacobiMode::change_in(300))));
    EXPECT_EQ(end.at("sweeps").get(0), sweeps);
    EXPECT_EQ(end.at("converged").get(0), 1);
  }
}

ASSAY_FOR_REFERENCE_AND_VARIANTS(Jacobi, "jacobi");

TEST(JacobiJudge, TakesEitherStopOnATieAndOnlyOneOtherwise) {
  const auto with_margin = [](double margin) {
    return JacobiMode::workload(fmt::format("tolerance={}", margin * JacobiMode::change_in(300)));
  };
  const auto status_of = [](const Workload& workload, const Arrays& outputs) {
    return judge_outputs(workload, solve_workload(workload), outputs).status;
  };
  const Arrays early = solve_workload(with_margin(1.0001)).values;
  const Arrays late = solve_workload(with_margin(0.9999)).values;
  EXPECT_EQ(status_of(with_margin(1), early), Status::kPass);
  EXPECT_EQ(status_of(with_margin(1), late), Status::kPass);
  EXPECT_EQ(status_of(with_margin(1.0001), late), Status::kWrong);
  EXPECT_EQ(status_of(with_margin(0.9999), early), Status::kWrong);
}

TEST(JacobiInput, IsRefusedIfItCanNeverConverge) {
  Workload workload = workload_of("jacobi", "cells=10");
  EXPECT_NO_THROW(workload.problem->admit(workload));
  workload.input<double>("b")[0] += 3e-6;
  EXPECT_TRUE(contains(error_from([&] { workload.problem->admit(workload); }), "never converge"));
}

}  // namespace
}  // namespace assay::testing
