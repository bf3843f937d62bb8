// The layouts of radius_search.
#pragma once

#include <cstdint>
#include <functional>

#include "assay/bind.hpp"

namespace assay::radius_search {

struct Point {
  float x, y, z;
};

struct alignas(16) Sphere {
  float x, y, z, r;
};

// The sizes, and where the rows go.
struct Task {
  explicit Task(Bind& bind);

  int count;
  int queries;
  std::int64_t* offsets;
  std::function<std::int32_t*(std::int64_t)> indices;  // given their number
};

struct Aos : Task {
  static constexpr const char* kProblem = "radius_search";
  static constexpr const char* kName = "aos";
  explicit Aos(Bind& bind);

  const Point* points;
  const Sphere* spheres;
};

// Any two of these arrays may be the same one.
struct Coordinates {
  const float* x;
  const float* y;
  const float* z;
};

struct Soa : Task {
  static constexpr const char* kProblem = "radius_search";
  static constexpr const char* kName = "soa";
  explicit Soa(Bind& bind);

  Coordinates points;
  Coordinates centres;
  const float* radii;
};

}  // namespace assay::radius_search
