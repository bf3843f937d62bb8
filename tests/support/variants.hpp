// Running registered variants inside a test, in guarded memory.
#pragma once

#include <gtest/gtest.h>

#include <string>
#include <string_view>
#include <vector>

#include "assay/problem.hpp"
#include "core/registry.hpp"

namespace assay::testing {

// Why no GPU can be used; empty if one can.
const std::string& no_gpu_reason();

// Skips the test without a GPU, or fails it if ASSAY_REQUIRE_GPU is set.
#define ASSAY_NEEDS_GPU()                                                                  \
  do {                                                                                     \
    if (const std::string& why = ::assay::testing::no_gpu_reason(); !why.empty()) {        \
      if (::assay::testing::gpu_is_required()) FAIL() << "a GPU is required, but " << why; \
      GTEST_SKIP() << why;                                                                 \
    }                                                                                      \
  } while (false)

bool gpu_is_required();

// A seeded workload with `settings` over the defaults: "width=33 height=17".
Workload workload_of(std::string_view problem, std::string_view settings);

// The outputs of one launch. Throws if a guard zone or a read-only input was changed, and
// Unsupported if the variant declines the workload. `expected` saves solving it again.
Arrays run_variant(const RegisteredVariant& variant, const Workload& workload,
                   const Expected* expected = nullptr);

// Judges one launch under the variant's accuracy class.
Verdict judge_variant(const RegisteredVariant& variant, const Workload& workload,
                      const Expected* expected = nullptr);

// For EXPECT_TRUE: the variant passes and uses at most half its bound.
::testing::AssertionResult passes(const RegisteredVariant& variant, const Workload& workload,
                                  const Expected* expected = nullptr);

// A test of every variant of a problem. Those on the GPU need one.
//
//   using Particles = EveryVariant;
//   TEST_P(Particles, FallsOnAParabola) { run_variant(variant(), ...); }
//   ASSAY_FOR_EVERY_VARIANT(Particles, "particles");
class EveryVariant : public ::testing::TestWithParam<const RegisteredVariant*> {
 protected:
  void SetUp() override {
    if (variant().side == Side::kGpu) ASSAY_NEEDS_GPU();
  }
  static const RegisteredVariant& variant() { return *GetParam(); }
};

#define ASSAY_FOR_EVERY_VARIANT(suite, problem)                                           \
  INSTANTIATE_TEST_SUITE_P(                                                               \
      , suite, ::testing::ValuesIn(::assay::variants_of(::assay::find_problem(problem))), \
      [](const auto& test) { return test.param->name; })

}  // namespace assay::testing
