// A block stages its particles through shared memory.
//
// In `aos_vector` each access of a warp still uses only half of every sector. Here the block copies
// one contiguous run in and out, and threads pick their own particle from shared memory. That pays
// for large structures. For 32 bytes the caches already merge the halves, so it moves the same 64
// bytes a particle and adds two barriers.
#include "assay/launch.cuh"
#include "assay/layouts/particles.hpp"

namespace assay::particles::aos_shared {
namespace {

constexpr int kThreads = 256;
// Puts the two rows half the banks apart, so that lanes alternating between them do not collide.
constexpr int kPadding = 4;

__global__ void advance_staged(Aos p) {
  __shared__ float4 staged[2][kThreads + kPadding];  // positions, then velocities
  const std::int64_t first = std::int64_t{blockIdx.x} * kThreads;
  const int present = p.count - first < kThreads ? static_cast<int>(p.count - first) : kThreads;
  auto* halves = reinterpret_cast<float4*>(p.particles + first);
  const int own = static_cast<int>(threadIdx.x);
  const int other = own + kThreads;

  // Both loads are in flight before either is needed.
  const float4 early = own < 2 * present ? halves[own] : float4{};
  const float4 late = other < 2 * present ? halves[other] : float4{};
  staged[own % 2][own / 2] = early;
  staged[other % 2][other / 2] = late;
  __syncthreads();  // or a thread would read its particle before others have staged it

  float4 position = staged[0][own];
  float4 velocity = staged[1][own];
  p.advance(position.x, position.y, position.z, velocity.x, velocity.y, velocity.z);
  staged[0][own] = position;
  staged[1][own] = velocity;
  __syncthreads();  // or a thread would copy out halves that their owner has not advanced

  if (own < 2 * present) halves[own] = staged[own % 2][own / 2];
  if (other < 2 * present) halves[other] = staged[other % 2][other / 2];
}

void launch(const Aos& p, Stream stream) {
  advance_staged<<<blocks_for(p.count, kThreads), kThreads, 0, stream>>>(p);
}

const Register variant{{.name = "aos_shared",
                        .idea = "an array of structures, staged through shared memory",
                        .accuracy = "f32",
                        .tuned = false,
                        .declines = nullptr,
                        .bytes_moved = aos_bytes},
                       launch};

}  // namespace
}  // namespace assay::particles::aos_shared
