// One particle a thread, as two 16-byte halves.
//
// `aos` is held up by its ten scattered accesses a particle. Two loads and two stores move the same
// sectors, which leaves memory as the limit. Loses to the SoA variants, because mass, charge, vx
// and vz still travel both ways.
#include "assay/launch.cuh"
#include "assay/layouts/particles.hpp"

namespace assay::particles::aos_vector {
namespace {

constexpr int kThreads = 256;

__global__ void advance_halves(Aos p) {
  const std::int64_t i = thread_index();
  if (i >= p.count) return;
  auto* halves = reinterpret_cast<float4*>(p.particles + i);
  float4 position = halves[0];  // with mass
  float4 velocity = halves[1];  // with charge
  p.advance(position.x, position.y, position.z, velocity.x, velocity.y, velocity.z);
  // A plain assignment would let the compiler store only the fields that changed, one by one.
  __stwb(halves, position);
  __stwb(halves + 1, velocity);
}

void launch(const Aos& p, Stream stream) {
  advance_halves<<<blocks_for(p.count, kThreads), kThreads, 0, stream>>>(p);
}

const Register variant{{.name = "aos_vector",
                        .idea = "an array of structures, 16-byte accesses",
                        .accuracy = "f32",
                        .tuned = false,
                        .declines = nullptr,
                        .bytes_moved = aos_bytes},
                       launch};

}  // namespace
}  // namespace assay::particles::aos_vector
