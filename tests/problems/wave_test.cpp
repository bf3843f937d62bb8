// Closed forms of the wave packet.
#include <cmath>
#include <numbers>

#include "tests/problems/known_answer.hpp"
#include "validate/judge.hpp"

namespace assay::testing {
namespace {

// At t = 0, on the x axis, a is x itself.
Workload wave_at(const std::vector<double>& distances) {
  Workload workload =
      workload_of("wave", "frames=1 first_step=0 count=" + std::to_string(distances.size()));
  for (std::size_t i = 0; i < distances.size(); ++i) {
    workload.input<float>("points")[2 * i] = static_cast<float>(distances[i]);
    workload.input<float>("points")[2 * i + 1] = 0;
  }
  return workload;
}

using Wave = KnownAnswer;

TEST_P(Wave, IsTheDifferenceOfTwoSinesOverTheDistance) {
  const Workload workload = workload_of("wave", "count=1031 frames=5 every=9000 init=random");
  const auto points = workload.input<float>("points");
  const Array psi = outputs_of(workload).at("psi");
  for (std::int64_t i = 0; i < psi.size(); ++i) {
    const auto [frame, point] = std::div(i, std::int64_t{1031});
    const long double t = (1 + 9000 * frame) * 0.0005L;
    const long double a = std::hypot<long double>(points[2 * point], points[2 * point + 1]) -
                          t / (4 * std::numbers::pi_v<long double>);
    const auto expected = static_cast<double>((std::sin(9 * a / 8) - std::sin(7 * a / 8)) / a);
    // A phase of up to 16 radians, under an envelope of a quarter.
    ASSERT_NEAR(psi.get(i), expected, 50 * roundoff()) << i;
  }
}

TEST_P(Wave, IsAQuarterAtItsCentre) {
  EXPECT_NEAR(outputs_of(wave_at({0})).at("psi").get(0), 0.25, 4 * roundoff());
}

TEST_P(Wave, VanishesWithItsCarrierAndWithItsEnvelope) {
  constexpr double kPi = std::numbers::pi;
  const Array psi =
      outputs_of(wave_at({kPi / 2, 3 * kPi / 2, 7 * kPi / 2, 8 * kPi, 16 * kPi})).at("psi");
  // The points themselves are rounded to float32.
  for (std::int64_t i = 0; i < psi.size(); ++i) EXPECT_NEAR(psi.get(i), 0, 16 * 0x1p-24) << i;
}

ASSAY_FOR_REFERENCE_AND_VARIANTS(Wave, "wave");

TEST(WaveBound, IsUnjudgedWhereFloat32HasLostThePhase) {
  const Workload workload = workload_of("wave", "count=50 first_step=1e11");
  Array zeros(DType::kFloat32, {16, 50});
  zeros.fill_bytes(0);
  EXPECT_EQ(judge_outputs(workload, solve_workload(workload), {{"psi", zeros}}).status,
            Status::kUnjudged);
}

TEST(WavePoints, LieOnRingsAndSpokes) {
  const Workload workload = workload_of("wave", "count=14 radius=8");
  const auto points = workload.input<float>("points");
  EXPECT_EQ(points[2 * 3], 0);
  EXPECT_FLOAT_EQ(points[2 * 4], 2);
  EXPECT_FLOAT_EQ(points[2 * 9 + 1], 4);
}

}  // namespace
}  // namespace assay::testing
