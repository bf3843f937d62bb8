// The step of `aos_vector`, compiled at run time with its constants baked in.
//
// Memory is the limit, so the constants buy nothing: the lesson is the mechanism. The device source
// shares no header with the host, so it is handed the size and offsets that the host uses, and
// does not compile unless its own agree. Loses the time to compile whenever a parameter changes,
// which the clock leaves out.
#include "runtime_kernel.hpp"

#include <cstddef>

#include <fmt/format.h>
#include "assay/layouts/particles.hpp"
#include "assay/register.hpp"

namespace assay::particles::nvrtc {
namespace {

constexpr int kThreads = 256;

constexpr const char* kSource = R"cuda(
struct alignas(16) Particle {
  float x, y, z, mass;
  float vx, vy, vz, charge;
};

// NVRTC has no <cstddef>, and so no offsetof.
#define AGREES(field) \
  static_assert(__INTADDR__(&((Particle*)0)->field) == HOST_OFFSET_##field, \
                "host and device disagree on the offset of " #field)
static_assert(sizeof(Particle) == HOST_SIZE, "host and device disagree on the size");
AGREES(x); AGREES(y); AGREES(z); AGREES(mass);
AGREES(vx); AGREES(vy); AGREES(vz); AGREES(charge);

extern "C" __global__ void advance_baked(Particle* particles) {
  const long long i = (long long)blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= COUNT) return;
  Particle p = particles[i];
  p.vy += KICK;
  float4* halves = reinterpret_cast<float4*>(particles + i);
  __stwb(halves, make_float4(p.x + p.vx * DT, p.y + p.vy * DT, p.z + p.vz * DT, p.mass));
  __stwb(halves + 1, make_float4(p.vx, p.vy, p.vz, p.charge));
}
)cuda";

#define ASSAY_HOST_OFFSET(field) \
  fmt::format("-DHOST_OFFSET_" #field "={}", offsetof(Particle, field))

// Hexadecimal floats carry every bit.
std::vector<std::string> options(const Step& step) {
  return {"--std=c++17",
          fmt::format("-DCOUNT={}LL", step.count),
          fmt::format("-DDT=({:a}f)", double{step.dt}),
          fmt::format("-DKICK=({:a}f)", double{step.kick}),
          fmt::format("-DHOST_SIZE={}", sizeof(Particle)),
          ASSAY_HOST_OFFSET(x),
          ASSAY_HOST_OFFSET(y),
          ASSAY_HOST_OFFSET(z),
          ASSAY_HOST_OFFSET(mass),
          ASSAY_HOST_OFFSET(vx),
          ASSAY_HOST_OFFSET(vy),
          ASSAY_HOST_OFFSET(vz),
          ASSAY_HOST_OFFSET(charge)};
}

Launch prepare(const Aos& p, Bind&) {
  const auto kernel = std::make_shared<RuntimeKernel>(kSource, options(p), "advance_baked");
  const auto blocks = static_cast<unsigned>((p.count + kThreads - 1) / kThreads);
  return [kernel, blocks, &p](Stream stream) {
    if (blocks > 0) kernel->launch(blocks, kThreads, stream, p.particles);
  };
}

const Register variant{{.name = "nvrtc",
                        .idea = "an array of structures, compiled at run time with its constants",
                        .declines = [](const Params&) { return RuntimeKernel::why_unavailable(); },
                        .bytes_moved = aos_bytes},
                       prepare};

}  // namespace
}  // namespace assay::particles::nvrtc
