// Four particles a thread, one array per field.
//
// `soa` moves the least that it can, so all that is left is to keep memory busy. With 16-byte
// accesses a thread has 96 bytes in flight instead of 24, from the same six loads. Loses on small
// sets, where a quarter of the threads leaves multiprocessors idle.
#include "assay/launch.cuh"
#include "assay/layouts/particles.hpp"

namespace assay::particles::soa_vector {
namespace {

constexpr int kThreads = 256;
constexpr int kPerThread = 4;
static_assert(kPerThread * sizeof(float) == sizeof(float4));

__device__ float4& four(float* field, std::int64_t first) {
  return *reinterpret_cast<float4*>(field + first);
}

__global__ void advance_fours(Soa p) {
  const std::int64_t first = thread_index() * kPerThread;
  if (first + kPerThread > p.count) {
#pragma unroll 1
    for (std::int64_t i = first; i < p.count; ++i) p.advance_one(i);
    return;
  }
  // Every load comes before the first store, so that all six are in flight together.
  float4 x = four(p.x, first);
  float4 y = four(p.y, first);
  float4 z = four(p.z, first);
  const float4 vx = four(p.vx, first);
  float4 vy = four(p.vy, first);
  const float4 vz = four(p.vz, first);
  p.advance(x.x, y.x, z.x, vx.x, vy.x, vz.x);
  p.advance(x.y, y.y, z.y, vx.y, vy.y, vz.y);
  p.advance(x.z, y.z, z.z, vx.z, vy.z, vz.z);
  p.advance(x.w, y.w, z.w, vx.w, vy.w, vz.w);
  four(p.x, first) = x;
  four(p.y, first) = y;
  four(p.z, first) = z;
  four(p.vy, first) = vy;
}

void launch(const Soa& p, Stream stream) {
  advance_fours<<<blocks_for(p.count, kPerThread * kThreads), kThreads, 0, stream>>>(p);
}

const Register variant{{.name = "soa_vector",
                        .idea = "one array per field, 16-byte accesses",
                        .accuracy = "f32",
                        .tuned = true,
                        .declines = nullptr,
                        .bytes_moved = soa_bytes},
                       launch};

}  // namespace
}  // namespace assay::particles::soa_vector
