// Steps that several GPU variants share. They are defined in jacobi_stencil.cu.
#pragma once

#include <string>

#include "assay/layouts/jacobi.hpp"
#include "assay/layouts/pic_field.hpp"
#include "assay/variant.hpp"

namespace assay::pic_field {

// phi by the `resident` solver of the problem jacobi, with that problem's defaults.
class JacobiSolve {
 public:
  JacobiSolve(const Grid& grid, Bind& bind);
  void enqueue(Stream stream) const;
  const double* phi() const { return system_.last; }

  // For a line on which it would not converge within its 10^6 sweeps.
  static std::string declines(const Params& params);

 private:
  Grid grid_;
  double* right_side_;
  jacobi::System system_;
};

// particle_field from grid_field, a particle a thread.
void enqueue_gather(const Positions& p, Stream stream);

}  // namespace assay::pic_field
