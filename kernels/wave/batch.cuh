// All frames from one read of the points, for any way of evaluating psi.
#pragma once

#include "assay/launch.cuh"
#include "assay/layouts/wave.hpp"

namespace assay::wave {

constexpr int kBatchThreads = 256;
constexpr int kBatchRun = 4;  // points a thread

// With kVector a thread's points are neighbours, and go out in one store. That needs rows that are
// whole vectors; otherwise its points lie a warp apart, so that a warp's stores stay together.
template <class Psi, bool kVector>
__global__ void __launch_bounds__(kBatchThreads) fill_frames(Soa p) {
  constexpr int kStride = kVector ? 1 : kWarpSize;
  const int lane = threadIdx.x % kWarpSize;
  const std::int64_t first = thread_index() * kBatchRun - (kVector ? 0 : lane * (kBatchRun - 1));
  float radii[kBatchRun];
#pragma unroll
  for (int j = 0; j < kBatchRun; ++j) {
    const std::int64_t i = first + std::int64_t{j} * kStride;
    radii[j] = i < p.count ? Wave::radius(p.x[i], p.y[i]) : 0;
  }
  const std::int64_t left = p.count - first;
  float* target = p.values + first;
  float own = 0;  // the lanes take turns at the double-precision product
  for (int frame = 0; frame < p.frames; ++frame, target += p.count) {
    if (frame % kWarpSize == 0) own = p.travelled(frame + lane);
    const float travelled = __shfl_sync(kAllLanes, own, frame % kWarpSize);
    float psi[kBatchRun];
#pragma unroll
    for (int j = 0; j < kBatchRun; ++j) {
      psi[j] = Psi::at(p, radii[j] - travelled);
      if (const int at = j * kStride; !kVector && at < left) target[at] = psi[j];
    }
    if (kVector && left > 0) {
      __stcs(reinterpret_cast<float4*>(target), float4{psi[0], psi[1], psi[2], psi[3]});
    }
  }
}

template <class Psi>
void launch_batch(const Soa& p, Stream stream) {
  const auto kernel = p.count % kBatchRun == 0 ? fill_frames<Psi, true> : fill_frames<Psi, false>;
  kernel<<<blocks_for(p.count, kBatchThreads * kBatchRun), kBatchThreads, 0, stream>>>(p);
}

}  // namespace assay::wave
