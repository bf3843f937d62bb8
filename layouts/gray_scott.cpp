#include "assay/layouts/gray_scott.hpp"

#include "assay/helpers.hpp"

namespace assay::gray_scott {
namespace {

float rate(const Params& params, std::string_view name) {
  return static_cast<float>(params.real(name));
}

void interleave(const Arrays& inputs, std::byte* buffer) {
  const auto u = inputs.at("u").as<float>();
  const auto v = inputs.at("v").as<float>();
  auto* cells = reinterpret_cast<Cell*>(buffer);
#pragma omp parallel for if (std::ssize(u) > kParallelElements)
  for (std::size_t i = 0; i < u.size(); ++i) cells[i] = {u[i], v[i]};
}

void separate(const std::byte* buffer, Arrays& outputs) {
  const auto u = outputs.at("u").as<float>();
  const auto v = outputs.at("v").as<float>();
  const auto* cells = reinterpret_cast<const Cell*>(buffer);
#pragma omp parallel for if (std::ssize(u) > kParallelElements)
  for (std::size_t i = 0; i < u.size(); ++i) {
    u[i] = cells[i].u;
    v[i] = cells[i].v;
  }
}

}  // namespace

Grid::Grid(const Params& params)
    : width(params.integer("width")),
      height(params.integer("height")),
      steps(params.integer("steps")),
      du(rate(params, "du")),
      dv(rate(params, "dv")),
      feed(rate(params, "feed")),
      kill(rate(params, "kill")),
      dt(rate(params, "dt")) {}

Planar::Planar(Bind& bind)
    : Grid(bind.params()),
      first{bind.input<float>("u"), bind.input<float>("v")},
      last{bind.output<float>("u"), bind.output<float>("v")},
      spare{bind.scratch<float>(cells()), bind.scratch<float>(cells())} {}

Pairs::Pairs(Bind& bind)
    : Grid(bind.params()),
      first(bind.packed<Cell>({.name = "pairs (input)", .count = 2 * cells(), .pack = interleave})),
      last(bind.packed<Cell>({.name = "pairs (output)", .count = 2 * cells(), .unpack = separate})),
      spare(bind.scratch<Cell>(cells())) {}

double pass_bytes(const Params& params) {
  return 2 * sizeof(Cell) * params.real("width") * params.real("height");
}

double bytes_for_a_pass_a_step(const Params& params) {
  return pass_bytes(params) * params.real("steps");
}

}  // namespace assay::gray_scott
