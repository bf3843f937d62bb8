// Searches that are wrong on purpose, each in a way that real kernels have been.
#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "assay/layouts/radius_search.hpp"
#include "assay/register.hpp"

namespace assay::radius_search::mutants {
namespace {

bool holds(Sphere s, Point p) { return std::hypot(s.x - p.x, s.y - p.y, s.z - p.z) <= s.r; }

template <class Test>
std::span<std::int32_t> search(const Aos& p, Test test) {
  std::vector<std::int32_t> found;
  p.offsets[0] = 0;
  for (int query = 0; query < p.queries; ++query) {
    for (int i = 0; i < p.count; ++i) {
      if (test(p.spheres[query], p.points[i])) found.push_back(i);
    }
    p.offsets[query + 1] = std::ssize(found);
  }
  std::int32_t* indices = p.indices(std::ssize(found));
  return {indices, std::ranges::copy(found, indices).out};
}

void axes_swapped(const Aos& p) {
  search(p, [](Sphere s, Point point) { return holds({s.x, s.z, s.y, s.r}, point); });
}

void one_radius(const Aos& p) {
  const float least = std::ranges::min(std::span(p.spheres, p.queries), {}, &Sphere::r).r;
  search(p, [&](Sphere s, Point point) { return holds({s.x, s.y, s.z, least}, point); });
}

void wrong_indices(const Aos& p) {
  for (std::int32_t& index : search(p, holds)) index = (index + 1) % p.count;
}

void index_repeated(const Aos& p) {
  const std::span<std::int32_t> indices = search(p, holds);
  for (int query = 0; query < p.queries; ++query) {
    if (p.offsets[query + 1] - p.offsets[query] < 2) continue;
    indices[p.offsets[query] + 1] = indices[p.offsets[query]];
    return;
  }
}

void cells_truncated(const Aos& p) {
  search(p, [](Sphere s, Point point) {
    const auto near = [&](float centre, float at) {
      return std::abs(std::trunc(centre / s.r) - std::floor(at / s.r)) <= 1;
    };
    return holds(s, point) && near(s.x, point.x) && near(s.y, point.y) && near(s.z, point.z);
  });
}

Variant mutant(const char* name, const char* idea, const char* caught_on = "count=513") {
  return {.name = name, .idea = idea, .caught_on = caught_on};
}

const Register mutants[] = {
    {mutant("axes_swapped", "y and z are swapped in the queries"), axes_swapped},
    {mutant("one_radius", "one radius serves all queries", "count=513 radii=mixed"), one_radius},
    {mutant("wrong_indices", "the right counts with the wrong indices"), wrong_indices},
    {mutant("index_repeated", "one index takes the place of its neighbour"), index_repeated},
    {mutant("cells_truncated", "cells are floored for points, truncated for queries"),
     cells_truncated},
};

}  // namespace
}  // namespace assay::radius_search::mutants
