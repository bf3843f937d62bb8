// One particle a thread, one array per field.
//
// The AoS variants drag every field through memory both ways. Split into arrays, a step moves 40
// bytes a particle instead of 64, and every access of a warp is contiguous. Loses when a caller
// needs whole particles in random order.
#include "assay/launch.cuh"
#include "assay/layouts/particles.hpp"

namespace assay::particles::soa {
namespace {

constexpr int kThreads = 256;

__global__ void advance_singly(Soa p) {
  const std::int64_t i = thread_index();
  if (i < p.count) p.advance_one(i);
}

void launch(const Soa& p, Stream stream) {
  advance_singly<<<blocks_for(p.count, kThreads), kThreads, 0, stream>>>(p);
}

const Register variant{{.name = "soa",
                        .idea = "one array per field",
                        .accuracy = "f32",
                        .tuned = false,
                        .declines = nullptr,
                        .bytes_moved = soa_bytes},
                       launch};

}  // namespace
}  // namespace assay::particles::soa
