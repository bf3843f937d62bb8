// Steps that are wrong on purpose, each in a way that real kernels have been.
#include <span>

#include "assay/layouts/particles.hpp"
#include "assay/register.hpp"

namespace assay::particles::mutants {
namespace {

std::span<Particle> all_of(const Aos& p) { return {p.particles, p.particles + p.count}; }

void position_first(const Aos& p) {
  for (Particle& one : all_of(p)) {
    one.x += one.vx * p.dt;
    one.y += one.vy * p.dt;
    one.z += one.vz * p.dt;
    one.vy += p.kick;
  }
}

void gravity_on_z(const Aos& p) {
  for (Particle& one : all_of(p)) p.advance(one.x, one.z, one.y, one.vx, one.vz, one.vy);
}

void charge_overwritten(const Aos& p) {
  for (Particle& one : all_of(p)) {
    p.advance(one.x, one.y, one.z, one.vx, one.vy, one.vz);
    one.charge = 0;
  }
}

void tail_dropped(const Aos& p) {
  constexpr std::int64_t kBlock = 256;
  for (Particle& one : all_of(p).first(p.count / kBlock * kBlock)) {
    p.advance(one.x, one.y, one.z, one.vx, one.vy, one.vz);
  }
}

Variant mutant(const char* name, const char* idea) {
  return {.name = name, .idea = idea, .caught_on = "count=1025"};
}

const Register mutants[] = {
    {mutant("position_first", "moves with the old velocity"), position_first},
    {mutant("gravity_on_z", "gravity pulls along z"), gravity_on_z},
    {mutant("charge_overwritten", "stores the velocity with a zero beside it"), charge_overwritten},
    {mutant("tail_dropped", "the last partial block is not advanced"), tail_dropped},
};

}  // namespace
}  // namespace assay::particles::mutants
