// The right rows of radius_search, and judging rows as sets.
#pragma once

#include <cmath>
#include <cstdint>
#include <span>

#include "assay/problem.hpp"

namespace assay::radius_search {

// A query and a point, in double.
struct Pair {
  Pair(const float* sphere, const float* point) : radius(sphere[3]) {
    for (int axis = 0; axis < 3; ++axis) {
      const double apart = double{sphere[axis]} - point[axis];
      distance += apart * apart;
    }
    distance = std::sqrt(distance);
  }

  // Float32 rounds the squared distance five times and the squared radius once, which is three
  // roundings of the distance. Below 2^-63 a square underflows.
  static double band(double radius) { return 6 * 0x1p-24 * radius + 0x1p-62; }

  bool inside() const { return distance <= radius; }
  // At most 1 where the pair may be in or out.
  double band_used() const {
    return distance > 0 ? std::abs(distance - radius) / band(radius) : HUGE_VAL;
  }

  double radius;
  double distance = 0;
};

// Each row is sorted. Throws OutOfMemory, with the size, before it allocates too large a result.
void solve(const Workload& workload, Expected& expected);

Verdict judge(const Workload& workload, const Expected& expected, const Arrays& outputs);

}  // namespace assay::radius_search
