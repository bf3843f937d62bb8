// `batched` with the hardware's sine, cosine and reciprocal.
//
// Each is one instruction, where the library's takes tens, so memory is the limit again. The price
// is an error that is absolute, not relative. Near the packet's centre that would be divided by a
// small number, so a series stands in for sin(z)/z there.
#include "batch.cuh"

namespace assay::wave::batched_fast {
namespace {

struct Fast {
  __device__ static float at(const Wave& wave, float a) {
    const float z = wave.dk * a;
    const float zz = z * z;
    // Below 0.5 the next term is under 1.1e-8.
    const float series = 1 + zz * (-1.0F / 6 + zz * (1.0F / 120 - zz * (1.0F / 5040)));
    const float sinc = fabsf(z) < 0.5F ? series : __fdividef(__sinf(z), z);
    return wave.peak * sinc * __cosf(wave.k * a);
  }
};

const Register variant{{.name = "batched_fast",
                        .idea = "batched, with the hardware's sine and cosine",
                        .accuracy = "f32_fast",
                        .tuned = true,
                        .declines = nullptr,
                        .bytes_moved = bytes_batched},
                       launch_batch<Fast>};

}  // namespace
}  // namespace assay::wave::batched_fast
