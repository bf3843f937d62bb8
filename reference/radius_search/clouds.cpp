#include "clouds.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include <fmt/format.h>
#include "assay/error.hpp"
#include "assay/helpers.hpp"

namespace assay::radius_search {
namespace {

using Point = std::array<double, 3>;

constexpr double kMaxCoordinate = 1e18;  // a squared distance fits float32

// What a cloud has to make its point `index` from.
struct Draw {
  std::int64_t index;
  double count;
  Rng own;
  Rng shared;

  Point in_cube(double half_side) {
    return {own.uniform(-half_side, half_side), own.uniform(-half_side, half_side),
            own.uniform(-half_side, half_side)};
  }
  Point normal() { return {own.normal(), own.normal(), own.normal()}; }
};

Point uniform(Draw draw) { return draw.in_cube(std::cbrt(draw.count)); }

Point shell(Draw draw) {
  const auto [x, y, z] = draw.normal();
  const double scale = std::sqrt(2 * draw.count / std::numbers::pi) / std::hypot(x, y, z);
  return {x * scale, y * scale, z * scale};
}

Point clustered(Draw draw) {
  constexpr std::uint64_t kClusters = 64;
  Point point = uniform({0, draw.count, draw.shared.at(draw.own.next() % kClusters), draw.shared});
  for (double& coordinate : point) coordinate += draw.own.normal() * std::cbrt(draw.count) / 16;
  return point;
}

// The rest have broken other libraries.
Point equal(Draw /*draw*/) { return {1.5, -2.5, 3.5}; }
Point outlier(Draw draw) { return draw.index == 1 ? Point{1e9, -1e9, 1e9} : uniform(draw); }
Point halving(Draw draw) { return {std::ldexp(1, -static_cast<int>(draw.index % 121)), 0, 0}; }
Point line(Draw draw) { return {7, draw.in_cube(draw.count / 4)[0], -7}; }

Point far(Draw draw) {
  // In pairs, so that even a small radius finds more than the query's own point.
  Draw pair{0, 0, draw.shared.at(draw.index / 2), draw.shared};
  Point point = pair.in_cube(499.99);
  for (double& coordinate : point) coordinate += 8500 + draw.own.uniform(-0.006, 0.006);
  return point;
}

Point plane(Draw draw) {
  const Point point = draw.in_cube(std::sqrt(draw.count) * 0.75);
  return {point[0], point[1], 3};
}

// Duplicates, and with a whole radius, ties.
Point lattice(Draw draw) {
  const auto [x, y, z] = draw.in_cube(std::cbrt(draw.count) / 2);
  return {std::round(x), std::round(y), std::round(z)};
}

struct Cloud {
  const char* name;
  Point (*point)(Draw);
};
constexpr Cloud kClouds[] = {{"uniform", uniform}, {"shell", shell},     {"clustered", clustered},
                             {"equal", equal},     {"outlier", outlier}, {"far", far},
                             {"halving", halving}, {"plane", plane},     {"line", line},
                             {"lattice", lattice}};

void require_rows(const Workload& workload, const char* name, std::size_t width) {
  const auto values = workload.input<float>(name);
  for (std::size_t i = 0; i < values.size(); ++i) {
    const bool is_radius = i % width == 3;
    const float value = values[i];
    if (is_radius ? value >= 0 && std::isfinite(value) : std::abs(value) <= kMaxCoordinate)
      continue;
    throw InputError(fmt::format("row {} of {} (counting from 0) has {} = {}, and {}", i / width,
                                 name, "xyzr"[i % width], value,
                                 is_radius
                                     ? "a radius must be finite and not negative"
                                     : "a coordinate must be finite and at most 1e18 in size"));
  }
}

}  // namespace

std::vector<std::string> cloud_names() {
  std::vector<std::string> names;
  for (const Cloud& cloud : kClouds) names.emplace_back(cloud.name);
  return names;
}

void generate_cloud(Workload& workload, Rng& rng) {
  const Params& params = workload.params;
  const std::int64_t count = params.integer("count");
  const std::int64_t queries = params.integer("queries");
  const Cloud& cloud = *std::ranges::find(kClouds, params.choice("cloud"), &Cloud::name);
  const bool mixed = params.choice("radii") == "mixed";
  const double radius = params.real("radius") > 0
                            ? params.real("radius")
                            : std::cbrt(6 * params.real("neighbors") / std::numbers::pi);
  const Rng shared(rng.next());
  const Rng for_radii(rng.next());
  const auto points = workload.input<float>("points");
  const auto spheres = workload.input<float>("spheres");
#pragma omp parallel for if (count + queries > kParallelElements)
  for (std::int64_t i = 0; i < std::max(count, queries); ++i) {
    const std::int64_t index = count > 0 ? i % count : i;
    const Point point = cloud.point({index, static_cast<double>(count), rng.at(index), shared});
    for (int axis = 0; axis < 3; ++axis) {
      if (i < count) points[3 * i + axis] = static_cast<float>(point.at(axis));
      if (i < queries) spheres[4 * i + axis] = static_cast<float>(point.at(axis));
    }
    const double scale = mixed ? std::exp2(for_radii.at(i).uniform(-2, 1)) : 1;
    if (i < queries) spheres[4 * i + 3] = static_cast<float>(radius * scale);
  }
  if (params.choice("radii") == "one_huge" && queries > 0) spheres[4 * (queries / 2) + 3] = 1e30F;
}

void adopt_cloud(const Array& table, Workload& workload) {
  const std::int64_t rows = table.shape()[0];
  const std::int64_t width = table.shape()[1];
  const bool radius_set = workload.params.contains("radius");
  if (width == 3 && !radius_set && rows > 0) {
    throw InputError("it has x, y and z but no radius. Add a column r, or pass --set radius=R");
  }
  if (width == 4 && radius_set)
    workload.notes.emplace_back("--set radius replaces the fourth column");
  const double radius = radius_set ? workload.params.real("radius") : 0;
  Array points(DType::kFloat64, {rows, 3});
  Array spheres(DType::kFloat64, {rows, 4});
  const auto values = table.as<double>();
  for (std::int64_t row = 0; row < rows; ++row) {
    std::copy_n(&values[row * width], 3, &points.as<double>()[3 * row]);
    std::copy_n(&values[row * width], 3, &spheres.as<double>()[4 * row]);
    spheres.as<double>()[4 * row + 3] = radius_set ? radius : values[row * width + 3];
  }
  workload.inputs["points"] = points.converted(DType::kFloat32);
  workload.inputs["spheres"] = spheres.converted(DType::kFloat32);
}

void admit_cloud(const Workload& workload) {
  require_rows(workload, "points", 3);
  require_rows(workload, "spheres", 4);
  const auto radius = static_cast<float>(workload.params.real("radius"));
  const auto spheres = workload.input<float>("spheres");
  if (radius == 0 || workload.params.choice("radii") != "equal") return;
  for (std::size_t at = 3; at < spheres.size(); at += 4) {
    if (spheres[at] == radius) continue;
    throw InputError(
        fmt::format("radius = {} is for input that has none, and row {} of spheres has r = {}",
                    radius, at / 4, spheres[at]));
  }
}

std::string coarse_spacing(const Workload& workload) {
  constexpr double kCoarse = 0.01;  // of the radius
  const auto spheres = workload.input<float>("spheres");
  double worst = 0;
  std::string warning;
  for (std::size_t at = 0; at < spheres.size(); at += 4) {
    const float largest =
        std::max({std::abs(spheres[at]), std::abs(spheres[at + 1]), std::abs(spheres[at + 2])});
    const float radius = spheres[at + 3];
    const double spacing = ulp(DType::kFloat32, largest);
    if (radius == 0 || spacing / radius < kCoarse || spacing / radius <= 2 * worst) continue;
    worst = spacing / radius;
    warning = fmt::format(
        "warning: float32 rounds coordinates near {:.7g} to a spacing of {}, which is coarse "
        "beside the radius {}. Subtract a local origin first",
        largest, spacing, radius);
  }
  return warning;
}

}  // namespace assay::radius_search
