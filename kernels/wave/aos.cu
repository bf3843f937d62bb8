// Records of {x, y, psi}, and a launch for each frame.
//
// Memory moves in 32-byte sectors, so reading two fields and writing the third moves every record
// in and out whole: 24 bytes for a value of four.
#include "assay/launch.cuh"
#include "assay/layouts/wave.hpp"

namespace assay::wave::aos {
namespace {

constexpr int kThreads = 256;

__global__ void fill_records(Wave wave, Record* records, float travelled) {
  const std::int64_t i = thread_index();
  if (i >= wave.count) return;
  records[i].psi = wave.psi(Wave::radius(records[i].x, records[i].y) - travelled);
}

void launch(const Aos& p, Stream stream) {
  for (std::int64_t frame = 0; frame < p.frames; ++frame) {
    fill_records<<<blocks_for(p.count, kThreads), kThreads, 0, stream>>>(
        p, p.records + frame * p.count, p.travelled(frame));
  }
}

double bytes_moved(const Params& params) { return 2 * bytes_frame_by_frame(params); }

const Register variant{{.name = "aos",
                        .idea = "records of {x, y, psi}, a launch a frame",
                        .accuracy = "f32",
                        .tuned = false,
                        .declines = nullptr,
                        .bytes_moved = bytes_moved},
                       launch};

}  // namespace
}  // namespace assay::wave::aos
