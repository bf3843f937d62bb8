// Up to 50 sweeps at a time on chunks that stay in a core's first cache.
//
// A chunk is copied with a halo, which shrinks by a cell at either end with every sweep. The cores
// then meet once a pass rather than once a sweep. A line of one chunk stays on one core.
#include <algorithm>
#include <array>
#include <cmath>

#include "assay/helpers.hpp"
#include "assay/layouts/jacobi.hpp"
#include "assay/register.hpp"

namespace assay::jacobi::cpu {
namespace {

constexpr int kChunk = 1024;
constexpr int kDepth = 50;

using Buffer = std::array<double, kChunk + 2 * kDepth>;

void copy_periodic(const double* line, int cells, int start, int count, double* target) {
  for (int from = (start % cells + cells) % cells; count > 0; from = 0) {
    const int piece = std::min(count, cells - from);
    target = std::copy_n(line + from, piece, target);
    count -= piece;
  }
}

// Returns the change in the pass's last sweep.
ASSAY_VECTORISED double sweep_chunk(System system, Pass pass, const double* from, double* to,
                                    int first) {
  const int size = std::min(kChunk, system.cells - first) + 2 * pass.sweeps;
  Buffer buffers[3];
  double* b = buffers[0].data();
  double* phi = buffers[1].data();
  double* next = buffers[2].data();
  copy_periodic(system.b, system.cells, first - pass.sweeps, size, b);
  copy_periodic(from, system.cells, first - pass.sweeps, size, phi);
  for (int spoilt = 1; spoilt < pass.sweeps; ++spoilt) {
#pragma omp simd
    for (int i = spoilt; i < size - spoilt; ++i) {
      next[i] = system.relaxed(phi[i], (phi[i - 1] + phi[i + 1] - b[i]) / 2);
    }
    std::swap(phi, next);
  }
  double change = 0;
  double* kept = to + first;
#pragma omp simd reduction(+ : change)
  for (int i = pass.sweeps; i < size - pass.sweeps; ++i) {
    const double target = (phi[i - 1] + phi[i + 1] - b[i]) / 2;
    change += std::abs(target - phi[i]);
    kept[i - pass.sweeps] = system.relaxed(phi[i], target);
  }
  return change;
}

double sweep_line(const System& system, Pass pass, const double* from, double* to) {
  if (system.cells <= kChunk) return sweep_chunk(system, pass, from, to, 0);
  double change = 0;
#pragma omp parallel for schedule(static) reduction(+ : change)
  for (int first = 0; first < system.cells; first += kChunk) {
    change += sweep_chunk(system, pass, from, to, first);
  }
  return change;
}

void launch(const Line& p) {
  const double* result =
      for_each_pass(p, kDepth, [&](int done, Pass pass, const double* from, double* to) {
        const bool small = sweep_line(p, pass, from, to) <= p.tolerance;
        *p.sweeps = done + pass.sweeps;
        *p.converged = pass.checks && small ? 1 : 0;
        return *p.converged == 0;
      });
  if (result != p.last) std::copy_n(result, p.cells, p.last);
}

const Register variant{
    {.name = "cpu", .idea = "50 sweeps at a time in cache, threaded and vectorised"}, launch};

}  // namespace
}  // namespace assay::jacobi::cpu
