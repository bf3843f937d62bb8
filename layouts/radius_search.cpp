#include "assay/layouts/radius_search.hpp"

namespace assay::radius_search {
namespace {

Coordinates columns_of(Bind& bind, std::string_view name) {
  return {bind.column<float>(name, 0), bind.column<float>(name, 1), bind.column<float>(name, 2)};
}

}  // namespace

Task::Task(Bind& bind)
    : count(static_cast<int>(bind.params().integer("count"))),
      queries(static_cast<int>(bind.params().integer("queries"))),
      offsets(bind.array<std::int64_t>("offsets")),
      indices(bind.late_output<std::int32_t>("indices")) {}

Aos::Aos(Bind& bind)
    : Task(bind), points(bind.array<Point>("points")), spheres(bind.array<Sphere>("spheres")) {}

Soa::Soa(Bind& bind)
    : Task(bind),
      points(columns_of(bind, "points")),
      centres(columns_of(bind, "spheres")),
      radii(bind.column<float>("spheres", 3)) {}

}  // namespace assay::radius_search
