// The closed form of the field of one mode, and lines too long for the awkward sizes.
#include <cmath>
#include <numbers>

#include "tests/problems/known_answer.hpp"

namespace assay::testing {
namespace {

using PicField = KnownAnswer;

TEST_P(PicField, ACosineOfChargeGivesASineOfField) {
  constexpr int kLine = 100;
  constexpr double kDx = 0.5;
  constexpr double kTheta = 2 * std::numbers::pi * 3 / kLine;
  Workload workload = workload_of("pic_field", "cells=100 count=4 tolerance=1e-9");
  for (int i = 0; i < kLine; ++i) {
    workload.input<double>("density")[i] = 7 + std::cos(kTheta * i) / (kDx * kDx);
  }
  std::ranges::copy(std::vector{1.0F, 1.125F, 49.875F, -48.875F},
                    workload.input<float>("x").begin());
  const auto field = [&](int i) {
    return -std::sin(kTheta * i) / std::tan(kTheta / 2) / (2 * kDx);
  };

  // The field reaches 11, and the density and the tolerance each add a little.
  const double error = 40 * roundoff() + (is_reference() ? 1e-12 : 4e-9);
  const Arrays end = outputs_of(workload);
  for (int i = 0; i < kLine; ++i) ASSERT_NEAR(end.at("grid_field").get(i), field(i), error) << i;
  const Array& particles = end.at("particle_field");
  EXPECT_NEAR(particles.get(0), field(2), error);
  EXPECT_NEAR(particles.get(1), 0.75 * field(2) + 0.25 * field(3), error);
  EXPECT_NEAR(particles.get(2), 0.25 * field(99) + 0.75 * field(0), error);
  EXPECT_NEAR(particles.get(3), particles.get(1), error);
}

ASSAY_FOR_REFERENCE_AND_VARIANTS(PicField, "pic_field");

TEST(PicFieldScanOnce, IsRightFromItsShortestLineToOneThatOutgrowsSharedMemory) {
  ASSAY_NEEDS_GPU();
  const RegisteredVariant& variant = variant_with(find_problem("pic_field"), {"scan_once"});
  for (const char* settings : {"cells=2^20 count=0", "cells=1048577 count=257 length=1e-3",
                               "cells=9000011 count=1031 init=random"}) {
    EXPECT_TRUE(passes(variant, workload_of("pic_field", settings))) << settings;
  }
}

}  // namespace
}  // namespace assay::testing
