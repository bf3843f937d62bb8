// All frames from one read of the points.
//
// `soa` reads the coordinates and takes their root again for every frame. Keeping the radius in a
// register leaves little more than the four bytes of each value to move, and the limit becomes the
// library's sine, cosine and division. Loses with few points and many frames, which leave most of
// the GPU idle.
#include "batch.cuh"

namespace assay::wave::batched {
namespace {

struct Accurate {
  __device__ static float at(const Wave& wave, float a) { return wave.psi(a); }
};

const Register variant{{.name = "batched",
                        .idea = "all frames from one read of the points",
                        .accuracy = "f32",
                        .tuned = true,
                        .declines = nullptr,
                        .bytes_moved = bytes_batched},
                       launch_batch<Accurate>};

}  // namespace
}  // namespace assay::wave::batched
