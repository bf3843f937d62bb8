// Solves that are wrong on purpose, each in a way that real kernels have been.
#include <algorithm>
#include <cmath>
#include <vector>

#include "assay/layouts/jacobi.hpp"
#include "assay/register.hpp"

namespace assay::jacobi::mutants {
namespace {

enum class Fault : std::uint8_t { kInPlace, kNoWrap, kOneBlockSummed, kEarlyStop, kFloat32 };

// Returns the change.
double sweep(const Line& p, Fault fault, std::vector<double>& phi) {
  constexpr int kBlock = 256;
  const std::vector<double> old = phi;
  const double* read = fault == Fault::kInPlace ? phi.data() : old.data();
  double change = 0;
  for (int i = 0; i < p.cells; ++i) {
    double target = p.target(read, i);
    if (fault == Fault::kNoWrap) {
      target = (read[std::max(i - 1, 0)] + read[std::min(i + 1, p.cells - 1)] - p.b[i]) / 2;
    }
    if (fault != Fault::kOneBlockSummed || i < kBlock) change += std::abs(target - phi[i]);
    phi[i] = p.relaxed(phi[i], target);
    if (fault == Fault::kFloat32) phi[i] = static_cast<float>(phi[i]);
  }
  return change;
}

template <Fault kFault>
void solve(const Line& p) {
  std::vector<double> phi(p.first, p.first + p.cells);
  *p.converged = 0;
  for (int done = 0; done < p.max_sweeps && *p.converged == 0; ++done) {
    const bool small = sweep(p, kFault, phi) <= p.tolerance;
    const bool checks = done % p.check_every == 0;
    if (checks && small) *p.converged = 1;
    // An early stop leaves the outputs as they were at the check before.
    if (kFault == Fault::kEarlyStop && (!checks || small)) continue;
    std::ranges::copy(phi, p.last);
    *p.sweeps = done + 1;
  }
}

const Register mutants[] = {
    {{.name = "in_place",
      .idea = "reads neighbours that are updated already",
      .caught_on = "cells=31"},
     solve<Fault::kInPlace>},
    {{.name = "no_wrap", .idea = "the ends repeat their own cell", .caught_on = "cells=31"},
     solve<Fault::kNoWrap>},
    {{.name = "one_block_summed",
      .idea = "the change is summed over the first 256 cells",
      .caught_on = "cells=400 tolerance=0.01"},
     solve<Fault::kOneBlockSummed>},
    {{.name = "early_stop", .idea = "stops one check early", .caught_on = "cells=31"},
     solve<Fault::kEarlyStop>},
    {{.name = "float32", .idea = "phi is kept in float32", .caught_on = "cells=31 max_sweeps=200"},
     solve<Fault::kFloat32>},
};

}  // namespace
}  // namespace assay::jacobi::mutants
