#include "assay/layouts/particles.hpp"

namespace assay::particles {

Step::Step(const Params& params)
    : count(params.integer("count")),
      dt(static_cast<float>(params.real("dt"))),
      kick(static_cast<float>(params.real("gravity") * params.real("dt"))) {}

Aos::Aos(Bind& bind) : Step(bind.params()), particles(bind.array<Particle>("particles")) {}

Soa::Soa(Bind& bind) : Step(bind.params()) {
  int column = 0;
  for (float** field : {&x, &y, &z, &mass, &vx, &vy, &vz, &charge}) {
    *field = bind.column<float>("particles", column++);
  }
}

double aos_bytes(const Params& params) {
  return 2 * sizeof(Particle) * params.real("count") * params.real("steps");
}

double soa_bytes(const Params& params) {
  return (6 + 4) * sizeof(float) * params.real("count") * params.real("steps");
}

}  // namespace assay::particles
