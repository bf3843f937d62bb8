// Jacobi, the gradient as a stencil, and the weights computed from each position.
//
// `jacobi_dense` multiplies by a matrix that is nearly all zeros, and reads 16 bytes a particle for
// what 4 bytes and a few instructions give. That leaves the solve, whose sweeps grow with the
// square of the cells.
#include <cub/block/block_reduce.cuh>
#include <numbers>

#include "../jacobi/resident.hpp"
#include "assay/launch.cuh"
#include "steps.hpp"

namespace assay::pic_field {
namespace {

constexpr int kThreads = 256;
constexpr double kOmega = 0.7;
constexpr int kCheckEvery = 100;
constexpr int kMaxSweeps = 1'000'000;

// One block.
__global__ void begin_solve(Grid grid, double* right_side, double* phi) {
  using Reduce = cub::BlockReduce<double, kThreads>;
  __shared__ Reduce::TempStorage storage;
  __shared__ double mean;
  double sum = 0;
  for (int i = threadIdx.x; i < grid.cells; i += kThreads) sum += grid.density[i];
  sum = Reduce(storage).Sum(sum);
  if (threadIdx.x == 0) mean = sum / grid.cells;
  __syncthreads();  // or the others would read the mean before it is there
  for (int i = threadIdx.x; i < grid.cells; i += kThreads) {
    right_side[i] = (grid.density[i] - mean) * grid.dx * grid.dx;
    phi[i] = 0;
  }
}

__global__ void gradient(Grid grid, const double* phi) {
  const int i = blockIdx.x * kThreads + threadIdx.x;
  if (i >= grid.cells) return;
  const double before = phi[i == 0 ? grid.cells - 1 : i - 1];
  grid.grid_field[i] = static_cast<float>((before - phi[grid.next(i)]) / (2 * grid.dx));
}

__global__ void gather(Positions p) {
  const std::int64_t i = thread_index();
  if (i < p.count) p.particle_field[i] = p.field_at(p.grid_field, p.x[i]);
}

Launch prepare(const Positions& p, Bind& bind) {
  return [&p, solve = JacobiSolve(p, bind)](Stream stream) {
    solve.enqueue(stream);
    gradient<<<blocks_for(p.cells, kThreads), kThreads, 0, stream>>>(p, solve.phi());
    enqueue_gather(p, stream);
  };
}

const Register variant{{.name = "jacobi_stencil",
                        .idea = "Jacobi, a stencil for the gradient, weights from the positions",
                        .accuracy = "iterative",
                        .tuned = false,
                        .declines = JacobiSolve::declines},
                       prepare};

}  // namespace

JacobiSolve::JacobiSolve(const Grid& grid, Bind& bind)
    : grid_(grid),
      right_side_(bind.scratch<double>(grid.cells)),
      system_{.cells = grid.cells,
              .omega = kOmega,
              .tolerance = grid.tolerance,
              .check_every = kCheckEvery,
              .max_sweeps = kMaxSweeps,
              .b = right_side_,
              .first = nullptr,
              .last = bind.scratch<double>(grid.cells),
              .sweeps = bind.counter("sweeps"),
              .converged = bind.counter("converged")} {
  system_.first = system_.last;
}

void JacobiSolve::enqueue(Stream stream) const {
  begin_solve<<<1, kThreads, 0, stream>>>(grid_, right_side_, system_.last);
  jacobi::solve_resident(system_, stream);
}

// The slowest mode of a density of order one must shrink from its first change to the tolerance.
std::string JacobiSolve::declines(const Params& params) {
  const double cells = params.real("cells");
  const double first_change = params.real("length") * params.real("length") / cells;
  const double shrinks =
      2 * kOmega * std::pow(std::sin(std::numbers::pi / std::max(cells, 2.0)), 2);
  const double sweeps = std::log(first_change / params.real("tolerance")) / shrinks;
  if (sweeps > kMaxSweeps) return "Jacobi would need over 10^6 sweeps on this many cells";
  return cells > jacobi::kMaxResidentCells ? "its solver takes at most 4096 cells" : "";
}

void enqueue_gather(const Positions& p, Stream stream) {
  gather<<<blocks_for(p.count, kThreads), kThreads, 0, stream>>>(p);
}

}  // namespace assay::pic_field
