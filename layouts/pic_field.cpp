#include "assay/layouts/pic_field.hpp"

#include "assay/helpers.hpp"

namespace assay::pic_field {
namespace {

// One value for each particle, from its place.
template <class T, class Value>
const T* per_particle(Bind& bind, const Grid& grid, const char* name, Value value) {
  const auto pack = [=](const Arrays& inputs, std::byte* buffer) {
    const auto x = inputs.at("x").as<float>();
    auto* target = reinterpret_cast<T*>(buffer);
#pragma omp parallel for if (grid.count > kParallelElements)
    for (std::int64_t i = 0; i < grid.count; ++i) target[i] = value(grid.place_of(x[i]));
  };
  const DType type = std::is_integral_v<T> ? DType::kInt32 : DType::kFloat32;
  return bind.packed<T>({.name = name, .type = type, .count = grid.count, .pack = pack});
}

}  // namespace

Grid::Grid(Bind& bind)
    : cells(static_cast<int>(bind.params().integer("cells"))),
      count(bind.params().integer("count")),
      length(bind.params().real("length")),
      dx(length / cells),
      per_cell(1.0 / cells),
      cells_per_length(static_cast<float>(cells / length)),
      tolerance(bind.params().real("tolerance")),
      density(bind.array<double>("density")),
      grid_field(bind.array<float>("grid_field")),
      particle_field(bind.array<float>("particle_field")) {}

Positions::Positions(Bind& bind) : Grid(bind), x(bind.array<float>("x")) {}

Weights::Weights(Bind& bind)
    : Grid(bind),
      p1(per_particle<std::int32_t>(bind, *this, "p1", [](Place at) { return at.cell; })),
      p2(per_particle<std::int32_t>(bind, *this, "p2",
                                    [grid = Grid(*this)](Place at) { return grid.next(at.cell); })),
      w1(per_particle<float>(bind, *this, "w1", [](Place at) { return 1 - at.fraction; })),
      w2(per_particle<float>(bind, *this, "w2", [](Place at) { return at.fraction; })) {}

}  // namespace assay::pic_field
