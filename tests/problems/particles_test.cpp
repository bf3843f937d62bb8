#include <bit>
#include <limits>

#include "base/files.hpp"
#include "base/text.hpp"
#include "tests/problems/known_answer.hpp"
#include "tests/support/support.hpp"

namespace assay::testing {
namespace {

enum Field : std::uint8_t { kX, kY, kZ, kMass, kVx, kVy, kVz, kCharge, kFields };

Workload example() {
  Workload workload = workload_of("particles", "count=5");
  const auto lines = split(read_file(source_path("examples/particles.csv"), 1024), '\n');
  for (int i = 0; i < 5 * kFields; ++i) {
    const auto row = split(lines.at(1 + i / kFields), ',');
    workload.input<float>("particles")[i] = std::stof(row.at(i % kFields));
  }
  return workload;
}

using Particles = KnownAnswer;

TEST_P(Particles, FallOnTheDiscreteParabola) {
  const Workload workload = workload_of("particles", "count=1031 steps=20 dt=0.01 gravity=-3.7");
  const double n = 20;
  const double dt = 0.01;
  const double gravity = -3.7;
  // Two roundings a step, of positions below 128 and velocities below 16.
  const double position_error = 2 * n * 128 * roundoff();
  const double velocity_error = 2 * n * 16 * roundoff();
  const Array& start = workload.inputs.at("particles");
  const Array end = outputs_of(workload).at("particles");
  for (std::int64_t i = 0; i < start.size(); i += kFields) {
    const auto coasted = [&](Field position, Field velocity) {
      return start.get(i + position) + n * dt * start.get(i + velocity);
    };
    const double fall = gravity * dt * dt * n * (n + 1) / 2;
    ASSERT_NEAR(end.get(i + kX), coasted(kX, kVx), position_error) << i;
    ASSERT_NEAR(end.get(i + kY), coasted(kY, kVy) + fall, position_error) << i;
    ASSERT_NEAR(end.get(i + kZ), coasted(kZ, kVz), position_error) << i;
    ASSERT_NEAR(end.get(i + kVy), start.get(i + kVy) + n * gravity * dt, velocity_error) << i;
  }
}

TEST_P(Particles, TheExamplesFourthEndsWhereTheClosedFormSays) {
  const Array end = outputs_of(example()).at("particles");
  EXPECT_NEAR(end.get(3 * kFields + kY), 3.0618752, 20 * 4 * roundoff());
  EXPECT_NEAR(end.get(3 * kFields + kVy), 18.4304, 20 * 20 * roundoff());
}

TEST_P(Particles, UntouchedFieldsKeepTheirBits) {
  Workload workload = workload_of("particles", "count=9");
  const auto start = workload.input<float>("particles");
  start[kMass] = start[kVx] = -0.0F;
  start[kCharge] = start[kVz] = std::numeric_limits<float>::denorm_min();
  const Array end = outputs_of(workload).at("particles");
  for (std::int64_t i = 0; i < end.size(); i += kFields) {
    for (const Field field : {kMass, kVx, kVz, kCharge}) {
      EXPECT_EQ(std::bit_cast<std::uint64_t>(end.get(i + field)),
                std::bit_cast<std::uint64_t>(double{start[i + field]}))
          << i + field;
    }
  }
}

ASSAY_FOR_REFERENCE_AND_VARIANTS(Particles, "particles");

TEST(ParticlesBound, HasTheStatedTerms) {
  Expected expected = solve_workload(example());
  const auto bound = expected.bound("particles").subspan(4 * kFields);  // 5, 15, -1; -2, -1, 3
  const double speed_y = 1 + 10 * 9.81 * 0.016;
  EXPECT_NEAR(bound[kX], 0x1p-23 * (10 * 5 + 25 * 10 * 0.016 * 2), 1e-18);
  EXPECT_NEAR(bound[kY], 0x1p-23 * (10 * 15 + 25 * 10 * 0.016 * speed_y), 1e-18);
  EXPECT_NEAR(bound[kZ], 0x1p-23 * (10 * 1 + 25 * 10 * 0.016 * 3), 1e-18);
  EXPECT_NEAR(bound[kVy], 0x1p-23 * 13 * speed_y, 1e-18);
  for (const Field field : {kMass, kVx, kVz, kCharge}) EXPECT_EQ(bound[field], kBitForBit);
}

TEST(ParticlesBound, AllowsForUnderflow) {
  Workload workload = workload_of("particles", "count=257 gravity=1e-42");
  for (float& field : workload.input<float>("particles")) field *= 1e-43F;
  EXPECT_TRUE(passes(variant_with(*workload.problem, {"cpu"}), workload));
}

TEST(ParticlesSimulation, ShowsASmallSetBeforeAndAfter) {
  const Workload workload = example();
  const auto& show = workload.problem->simulation.show;
  const std::string text = show(workload, solve_workload(workload).values);
  for (const char* part : {"Before", "After 10 steps", "charge", " 3.061875 ", " 18.4304 "}) {
    EXPECT_TRUE(contains(text, part));
  }
  const Workload large = workload_of("particles", "count=21");
  EXPECT_EQ(show(large, large.inputs), "");
}

}  // namespace
}  // namespace assay::testing
