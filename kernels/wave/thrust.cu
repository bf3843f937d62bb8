// The frames of `soa`, each one thrust::transform.
//
// It moves the same bytes. The library picks the grid and the width of the accesses, and
// `par_nosync` keeps it from waiting for the stream after every frame.
#include <thrust/system/cuda/execution_policy.h>
#include <thrust/transform.h>

#include "assay/launch.cuh"
#include "assay/layouts/wave.hpp"

namespace assay::wave::with_thrust {
namespace {

struct PsiAt {
  Wave wave;
  float travelled;
  __device__ float operator()(float x, float y) const {
    return wave.psi(Wave::radius(x, y) - travelled);
  }
};

void launch(const Soa& p, Stream stream) {
  for (std::int64_t frame = 0; frame < p.frames; ++frame) {
    thrust::transform(thrust::cuda::par_nosync.on(stream), p.x, p.x + p.count, p.y,
                      p.values + frame * p.count, PsiAt{p, p.travelled(frame)});
  }
}

const Register variant{{.name = "thrust",
                        .idea = "one array per field, a thrust::transform a frame",
                        .accuracy = "f32",
                        .tuned = false,
                        .declines = nullptr,
                        .bytes_moved = bytes_frame_by_frame},
                       launch};

}  // namespace
}  // namespace assay::wave::with_thrust
