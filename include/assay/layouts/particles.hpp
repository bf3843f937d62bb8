// The layouts of particles. One launch of a variant takes one step, in place.
#pragma once

#include <cstdint>

#include "assay/bind.hpp"

namespace assay::particles {

struct Particle {
  float x, y, z, mass;
  float vx, vy, vz, charge;
};
static_assert(sizeof(Particle) == 32);

struct Step {
  explicit Step(const Params& params);

  std::int64_t count;
  float dt;
  float kick;  // what gravity adds to vy in a step

  ASSAY_HOST_DEVICE void advance(float& x, float& y, float& z, float vx, float& vy,
                                 float vz) const {
    vy += kick;
    x += vx * dt;
    y += vy * dt;
    z += vz * dt;
  }
};

// An array of structures.
struct Aos : Step {
  static constexpr const char* kProblem = "particles";
  static constexpr const char* kName = "aos";
  explicit Aos(Bind& bind);

  Particle* particles;
};

// A structure of arrays.
struct Soa : Step {
  static constexpr const char* kProblem = "particles";
  static constexpr const char* kName = "soa";
  explicit Soa(Bind& bind);

  float *x, *y, *z, *mass;
  float *vx, *vy, *vz, *charge;

  // Loads before it stores: the arrays might overlap for all the compiler knows, so a load would
  // not start until the store before it had its value.
  ASSAY_HOST_DEVICE void advance_one(std::int64_t i) const {
    float new_x = x[i];
    float new_y = y[i];
    float new_z = z[i];
    float new_vy = vy[i];
    advance(new_x, new_y, new_z, vx[i], new_vy, vz[i]);
    x[i] = new_x;
    y[i] = new_y;
    z[i] = new_z;
    vy[i] = new_vy;
  }
};

// Memory moves in 32-byte sectors, so every step reads and writes whole particles.
double aos_bytes(const Params& params);
// Every step reads six fields and writes four.
double soa_bytes(const Params& params);

}  // namespace assay::particles
