#include "assay/layouts/jacobi.hpp"

namespace assay::jacobi {

Line::Line(Bind& bind)
    : System{.cells = static_cast<int>(bind.params().integer("cells")),
             .omega = bind.params().real("omega"),
             .tolerance = bind.params().real("tolerance"),
             .check_every = static_cast<int>(bind.params().integer("check_every")),
             .max_sweeps = static_cast<int>(bind.params().integer("max_sweeps")),
             .b = bind.array<double>("b"),
             .first = bind.input<double>("phi"),
             .last = bind.output<double>("phi"),
             .sweeps = bind.array<std::int64_t>("sweeps"),
             .converged = bind.array<std::int64_t>("converged")},
      spare(bind.scratch<double>(cells)) {}

double bytes_for_a_pass_a_sweep(const Params& params) {
  return 24 * params.real("cells") * params.real("sweeps");
}

}  // namespace assay::jacobi
