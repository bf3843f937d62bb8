// The blocked reference and its bound against plain loops, and the generated inputs.
#include <algorithm>
#include <cmath>
#include <limits>

#include "core/workload.hpp"
#include "reference/gray_scott/evolve.hpp"
#include "tests/support/support.hpp"
#include "tests/support/variants.hpp"

namespace assay::testing {
namespace {

using gray_scott::is_nudged;
using gray_scott::Shadow;

struct Plane {
  int width;
  int height;
  std::vector<double> cells;

  explicit Plane(const Array& array)
      : width(static_cast<int>(array.shape()[1])), height(static_cast<int>(array.shape()[0])) {
    for (std::int64_t i = 0; i < array.size(); ++i) cells.push_back(array.get(i));
  }
  double at(int x, int y) const {
    return cells[std::clamp(y, 0, height - 1) * width + std::clamp(x, 0, width - 1)];
  }
  double laplacian(int x, int y) const {
    return at(x - 1, y) + at(x + 1, y) + at(x, y - 1) + at(x, y + 1) - 4 * at(x, y);
  }
  double largest_within(int reach, int x, int y) const {
    double largest = 0;
    for (int dy = -reach; dy <= reach; ++dy) {
      for (int dx = -reach; dx <= reach; ++dx) largest = std::max(largest, at(x + dx, y + dy));
    }
    return largest;
  }
};

struct Planes {
  Plane u;
  Plane v;
};

Planes plain_loop(const Workload& workload, Shadow shadow) {
  const Params& p = workload.params;
  const double du = p.real("du");
  const double dv = p.real("dv");
  const double dt = p.real("dt");
  const double feed = p.real("feed");
  const double kill = p.real("kill");
  Planes now{Plane(workload.inputs.at("u")), Plane(workload.inputs.at("v"))};
  for (int step = 0; step < p.integer("steps"); ++step) {
    const Planes old = now;
    for (int i = 0; i < std::ssize(now.u.cells); ++i) {
      const auto [y, x] = std::div(i, now.u.width);
      const double u = old.u.cells[i];
      const double v = old.v.cells[i];
      now.u.cells[i] =
          std::clamp(u + dt * (du * old.u.laplacian(x, y) - u * v * v + feed * (1 - u)), 0.0, 1.0);
      now.v.cells[i] = std::clamp(
          v + dt * (dv * old.v.laplacian(x, y) + u * v * v - (feed + kill) * v), 0.0, 1.0);
      if (is_nudged(shadow, step, x, y))
        (shadow == Shadow::kU ? now.u : now.v).cells[i] *= 1 - 0x1p-22;
    }
  }
  return now;
}

Plane shadow_distance(const Workload& workload, const Planes& plain) {
  Plane distance = plain.u;
  std::ranges::fill(distance.cells, 0);
  for (const Shadow which : {Shadow::kU, Shadow::kV}) {
    const Planes shadow = plain_loop(workload, which);
    for (std::size_t i = 0; i < distance.cells.size(); ++i) {
      distance.cells[i] =
          std::max({distance.cells[i], std::abs(shadow.u.cells[i] - plain.u.cells[i]),
                    std::abs(shadow.v.cells[i] - plain.v.cells[i])});
    }
  }
  return distance;
}

void expect_plain_result(const std::string& settings) {
  SCOPED_TRACE(settings);
  constexpr double kDoubleRounding = 1e-12;
  const Workload workload = workload_of("gray_scott", settings);
  Expected expected = solve_workload(workload);
  const Planes plain = plain_loop(workload, Shadow::kNone);
  const Plane distance = shadow_distance(workload, plain);
  const double margin = 4 + workload.params.real("steps") / 256;
  for (int i = 0; i < std::ssize(distance.cells); ++i) {
    const auto [y, x] = std::div(i, distance.width);
    const double bound = margin * (distance.largest_within(8, x, y) + 0x1p-22);
    ASSERT_NEAR(expected.value("u")[i], plain.u.cells[i], kDoubleRounding) << i;
    ASSERT_NEAR(expected.value("v")[i], plain.v.cells[i], kDoubleRounding) << i;
    ASSERT_NEAR(expected.bound("u")[i], bound, kDoubleRounding) << i;
    ASSERT_NEAR(expected.bound("v")[i], bound, kDoubleRounding) << i;
  }
}

TEST(GrayScottReference, MatchesAPlainLoopAcrossTilesAndPasses) {
  expect_plain_result("width=515 height=99 steps=17 dt=0.9");
  expect_plain_result("width=257 height=49 steps=16 du=0.25 dv=0.25");
  expect_plain_result("width=256 height=48 steps=8");
}

TEST(GrayScottReference, MatchesAPlainLoopOnGridsThinnerThanTheHalo) {
  expect_plain_result("width=1 height=1 steps=1");
  expect_plain_result("width=1 height=2100 steps=9");
  expect_plain_result("width=2100 height=1 steps=9");
  expect_plain_result("width=3 height=5 steps=25");
}

TEST(GrayScottReference, DoesNotDependOnTheNumberOfThreads) {
  const auto solve = [] {
    return solve_workload(workload_of("gray_scott", "width=701 height=403 steps=9"));
  };
  const Expected one = on_threads(1, solve);
  const Expected three = on_threads(3, solve);
  for (const char* field : {"u", "v"}) {
    EXPECT_TRUE(identical(one.values.at(field), three.values.at(field)));
    EXPECT_TRUE(identical(one.bounds.at(field), three.bounds.at(field)));
  }
}

TEST(GrayScottReference, NudgesAreIndependentBetweenCellsStepsAndShadows) {
  constexpr int kSide = 200;
  const auto agreement = [](Shadow shadow, int step, int dx, int dy) {
    double same = 0;
    for (int i = 0; i < kSide * kSide; ++i) {
      const auto [y, x] = std::div(i, kSide);
      if (is_nudged(Shadow::kU, 0, x, y) == is_nudged(shadow, step, x + dx, y + dy)) ++same;
    }
    return same / (kSide * kSide);
  };
  const double five_sigma = 5 * 0.5 / kSide;
  EXPECT_NEAR(agreement(Shadow::kV, 0, 0, 0), 0.5, five_sigma);
  EXPECT_NEAR(agreement(Shadow::kU, 1, 0, 0), 0.5, five_sigma);
  EXPECT_NEAR(agreement(Shadow::kU, 0, 1, 0), 0.5, five_sigma);
  EXPECT_NEAR(agreement(Shadow::kU, 0, 64, 0), 0.5, five_sigma);
  EXPECT_NEAR(agreement(Shadow::kU, 0, 0, 1), 0.5, five_sigma);
}

TEST(GrayScottInput, AQuarterOfTheRandomBlocksAreLiveAndTheFirstAlways) {
  const Workload workload = workload_of("gray_scott", "width=512 height=512");
  const Plane u(workload.inputs.at("u"));
  const Plane v(workload.inputs.at("v"));
  std::vector<bool> live(64 * 64);
  for (int i = 0; i < 512 * 512; ++i) {
    if (u.cells[i] < 15.0 / 16 || v.cells[i] > 1.0 / 16)
      live[i / 512 / 8 * 64 + i % 512 / 8] = true;
  }
  EXPECT_TRUE(live[0]);
  EXPECT_NEAR(std::count(live.begin(), live.end(), true), 1024, 5 * std::sqrt(4096 * 3.0 / 16));
  EXPECT_NEAR(std::ranges::min(v.cells), -0.25, 1e-3);
  EXPECT_NEAR(std::ranges::max(u.cells), 1.25, 1e-3);
}

TEST(GrayScottInput, TheFirstDiscLiesWhereItsHashesSay) {
  // SplitMix64's first outputs from the states 1 and 2 end in 0x025CC1 and 0x9756CE, which puts
  // the centre at (84.24, 276.76). The radius is from 3.5 to 6.5.
  const Workload workload = workload_of("gray_scott", "width=960 height=480 init=discs");
  const Plane u(workload.inputs.at("u"));
  const Plane v(workload.inputs.at("v"));
  for (const auto& [dx, dy] : {std::pair{-1, 0}, {1, 0}, {0, -1}, {0, 1}}) {
    EXPECT_EQ(u.at(84 + 3 * dx, 277 + 3 * dy), 0.45F);
    EXPECT_EQ(v.at(84 + 3 * dx, 277 + 3 * dy), 0.28F);
    EXPECT_EQ(u.at(84 + 7 * dx, 277 + 7 * dy), 1);
    EXPECT_EQ(v.at(84 + 7 * dx, 277 + 7 * dy), 0);
  }
}

TEST(GrayScottInput, AnInfinityIsRefusedByItsCell) {
  Workload workload = workload_of("gray_scott", "width=4 height=3");
  workload.input<float>("v")[6] = std::numeric_limits<float>::infinity();
  EXPECT_TRUE(contains(error_from([&] { workload.problem->admit(workload); }), "v[1, 2]"));
}

}  // namespace
}  // namespace assay::testing
