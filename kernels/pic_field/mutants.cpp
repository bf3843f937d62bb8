// Field solves that are wrong on purpose, each in a way that real kernels have been.
#include <numeric>
#include <span>
#include <vector>

#include "assay/layouts/pic_field.hpp"
#include "assay/register.hpp"

namespace assay::pic_field::mutants {
namespace {

std::span<float> field_of(const Grid& grid) {
  return {grid.grid_field, grid.grid_field + grid.cells};
}

void solve_exactly(const Grid& grid, bool subtracts_mean = true) {
  Moments line;
  for (int i = 0; i < grid.cells; ++i) line = line + grid.moments_of(i, grid.density[i]);
  if (!subtracts_mean) line = {0, line.lever + line.total * grid.cells / 2};
  double before = 0;
  for (int i = 0; i < grid.cells; before += grid.density[i++]) {
    grid.grid_field[i] = grid.exact_field(i, grid.density[i], before, line);
  }
}

std::vector<double> phi_by_jacobi(const Grid& grid, int sweeps) {
  const double mean = std::accumulate(grid.density, grid.density + grid.cells, 0.0) / grid.cells;
  std::vector<double> phi(grid.cells);
  for (int sweep = 0; sweep < sweeps; ++sweep) {
    const std::vector<double> old = phi;
    for (int i = 0, before = grid.cells - 1; i < grid.cells; before = i++) {
      const double b = (grid.density[i] - mean) * grid.dx * grid.dx;
      phi[i] = 0.35 * (old[before] + old[grid.next(i)] - b) + 0.3 * old[i];
    }
  }
  return phi;
}

void gather(const Weights& p, const float* w1, const float* w2) {
  for (std::int64_t i = 0; i < p.count; ++i) {
    p.particle_field[i] = w1[i] * p.grid_field[p.p1[i]] + w2[i] * p.grid_field[p.p2[i]];
  }
}

void wrong_sign(const Weights& p) {
  solve_exactly(p);
  for (float& value : field_of(p)) value = -value;
  gather(p, p.w1, p.w2);
}

void swapped_weights(const Weights& p) {
  solve_exactly(p);
  gather(p, p.w2, p.w1);
}

void unwrapped(const Weights& p) {
  solve_exactly(p);
  for (std::int64_t i = 0; i < p.count; ++i) {
    p.particle_field[i] = p.w1[i] * p.grid_field[p.p1[i]] + p.w2[i] * p.grid_field[p.p1[i] + 1];
  }
}

void stops_early(const Weights& p) {
  const std::vector<double> phi = phi_by_jacobi(p, 10'000);
  for (int i = 0, before = p.cells - 1; i < p.cells; before = i++) {
    p.grid_field[i] = static_cast<float>((phi[before] - phi[p.next(i)]) / (2 * p.dx));
  }
  gather(p, p.w1, p.w2);
}

void returns_phi(const Weights& p) {
  const std::vector<double> phi = phi_by_jacobi(p, 3000);
  for (int i = 0; i < p.cells; ++i) p.grid_field[i] = static_cast<float>(phi[i]);
  gather(p, p.w1, p.w2);
}

void keeps_mean(const Weights& p) {
  solve_exactly(p, false);
  gather(p, p.w1, p.w2);
}

// Each is held to the wider of the two bounds.
Variant mutant(const char* name, const char* idea, const char* caught_on) {
  return {.name = name, .idea = idea, .accuracy = "iterative", .caught_on = caught_on};
}

const Register mutants[] = {
    {mutant("wrong_sign", "the field is plus the gradient", "cells=100 count=1025"), wrong_sign},
    {mutant("swapped_weights", "w1 goes with p2", "cells=100 count=1025"), swapped_weights},
    {mutant("unwrapped", "p2 runs past the last cell", "cells=100 count=1025"), unwrapped},
    {mutant("stops_early", "Jacobi stops at 10,000 sweeps", "cells=400 count=1025"), stops_early},
    {mutant("returns_phi", "the gradient is never taken", "cells=31 count=1025"), returns_phi},
    {mutant("keeps_mean", "the prefix sum includes the mean", "cells=100 count=1025"), keeps_mean},
};

}  // namespace
}  // namespace assay::pic_field::mutants
