// One array for each field, and a launch for each frame.
//
// `aos` writes the coordinates back with every value. Apart, they are only read: 12 bytes a value
// instead of 24. They are still read again for every frame.
#include "assay/launch.cuh"
#include "assay/layouts/wave.hpp"

namespace assay::wave::soa {
namespace {

constexpr int kThreads = 256;

__global__ void fill_frame(Soa p, float* row, float travelled) {
  const std::int64_t i = thread_index();
  if (i < p.count) row[i] = p.psi(Wave::radius(p.x[i], p.y[i]) - travelled);
}

void launch(const Soa& p, Stream stream) {
  for (std::int64_t frame = 0; frame < p.frames; ++frame) {
    fill_frame<<<blocks_for(p.count, kThreads), kThreads, 0, stream>>>(
        p, p.values + frame * p.count, p.travelled(frame));
  }
}

const Register variant{{.name = "soa",
                        .idea = "one array per field, a launch a frame",
                        .accuracy = "f32",
                        .tuned = false,
                        .declines = nullptr,
                        .bytes_moved = bytes_frame_by_frame},
                       launch};

}  // namespace
}  // namespace assay::wave::soa
