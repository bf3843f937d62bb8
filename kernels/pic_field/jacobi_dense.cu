// The step as a textbook writes it: Jacobi, the gradient as a matrix product, and stored weights.
//
// The solve dominates until there are tens of millions of particles. The matrix takes cells^2
// doubles for two non-zeros a row, and a particle's weights take four times its position.
#include <algorithm>

#include "assay/launch.cuh"
#include "steps.hpp"

namespace assay::pic_field::jacobi_dense {
namespace {

constexpr int kThreads = 256;

// By columns, so that neighbouring threads read neighbouring elements.
Packing gradient_matrix(const Grid& grid) {
  const std::int64_t cells = grid.cells;
  const auto pack = [cells, dx = grid.dx](const Arrays&, std::byte* buffer) {
    auto* matrix = reinterpret_cast<double*>(buffer);
    std::fill_n(matrix, cells * cells, 0.0);
    for (std::int64_t row = 0; row < cells; ++row) {
      matrix[(row + cells - 1) % cells * cells + row] += 0.5 / dx;
      matrix[(row + 1) % cells * cells + row] -= 0.5 / dx;
    }
  };
  return {.name = "gradient matrix", .type = DType::kFloat64, .count = cells * cells, .pack = pack};
}

__global__ void multiply(Grid grid, const double* matrix, const double* phi) {
  const int row = blockIdx.x * kThreads + threadIdx.x;
  if (row >= grid.cells) return;
  double sum = 0;
  for (int column = 0; column < grid.cells; ++column) {
    sum += matrix[column * grid.cells + row] * phi[column];
  }
  grid.grid_field[row] = static_cast<float>(sum);
}

__global__ void gather_stored(Weights p) {
  const std::int64_t i = thread_index();
  if (i >= p.count) return;
  p.particle_field[i] = p.w1[i] * p.grid_field[p.p1[i]] + p.w2[i] * p.grid_field[p.p2[i]];
}

Launch prepare(const Weights& p, Bind& bind) {
  const double* matrix = bind.packed<double>(gradient_matrix(p));
  return [&p, matrix, solve = JacobiSolve(p, bind)](Stream stream) {
    solve.enqueue(stream);
    multiply<<<blocks_for(p.cells, kThreads), kThreads, 0, stream>>>(p, matrix, solve.phi());
    gather_stored<<<blocks_for(p.count, kThreads), kThreads, 0, stream>>>(p);
  };
}

const Register variant{{.name = "jacobi_dense",
                        .idea = "Jacobi, the gradient as a dense matrix product, stored weights",
                        .accuracy = "iterative",
                        .tuned = false,
                        .declines = JacobiSolve::declines},
                       prepare};

}  // namespace
}  // namespace assay::pic_field::jacobi_dense
