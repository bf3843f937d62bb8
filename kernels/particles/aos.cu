// One particle a thread, field by field: the kernel that one writes first.
//
// Neighbouring lanes are 32 bytes apart, so each 4-byte access of a warp touches 32 sectors and
// uses an eighth of each. The caches absorb the repeats, but must serve ten such accesses a
// particle. It keeps up only where the launch costs more than the traffic.
#include "assay/launch.cuh"
#include "assay/layouts/particles.hpp"

namespace assay::particles::aos {
namespace {

constexpr int kThreads = 256;

__global__ void advance_fields(Aos p) {
  const std::int64_t i = thread_index();
  if (i >= p.count) return;
  Particle& one = p.particles[i];
  p.advance(one.x, one.y, one.z, one.vx, one.vy, one.vz);
}

void launch(const Aos& p, Stream stream) {
  advance_fields<<<blocks_for(p.count, kThreads), kThreads, 0, stream>>>(p);
}

const Register variant{{.name = "aos",
                        .idea = "an array of structures, field by field",
                        .accuracy = "f32",
                        .tuned = false,
                        .declines = nullptr,
                        .bytes_moved = aos_bytes},
                       launch};

}  // namespace
}  // namespace assay::particles::aos
