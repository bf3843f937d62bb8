// A stretch of the line in one warp's registers, kRun neighbouring cells a lane.
//
// Each sweep spoils one more cell at either end, so a window is loaded with a halo.
#pragma once

#include "assay/launch.cuh"
#include "assay/layouts/jacobi.hpp"

namespace assay::jacobi {

// Any position on the periodic line, as a cell.
__device__ inline int wrapped(int position, int cells) {
  if (position >= 0 && position < cells) return position;
  return (position % cells + cells) % cells;
}

template <int kRun>
struct Window {
  static_assert(kRun % 2 == 1, "an odd stride between lanes meets no bank conflict");
  static constexpr int kCells = kRun * kWarpSize;

  __device__ explicit Window(double omega) : around(omega / 2), self(1 - omega) {}

  __device__ void set_b(int k, double b) { source[k] = -around * b; }

  // Returns the change in this lane's cells from `first` up to `end`, if kChecks.
  template <bool kChecks>
  __device__ double sweep(int first = 0, int end = 0) {
    const double before = __shfl_up_sync(kAllLanes, phi[kRun - 1], 1);
    const double after = __shfl_down_sync(kAllLanes, phi[0], 1);
    const double to_b = kChecks ? 0.5 / around : 0;
    double change = 0;
    double left = before;
#pragma unroll
    for (int k = 0; k < kRun; ++k) {
      const double sum = left + (k + 1 < kRun ? phi[k + 1] : after);
      if (kChecks && k >= first && k < end) change += fabs(0.5 * sum + to_b * source[k] - phi[k]);
      left = phi[k];
      phi[k] = fma(around, sum, fma(self, phi[k], source[k]));
    }
    return change;
  }

  __device__ double run(Pass pass, int first, int end) {
#pragma unroll 2
    for (int left = pass.sweeps - (pass.checks ? 1 : 0); left > 0; --left) sweep<false>();
    return pass.checks ? sweep<true>(first, end) : 0;
  }

  // As run(), up to rounding. With no loop between them, kStraight sweeps overlap each other's
  // shuffles.
  template <int kStraight>
  __device__ double run_unrolled(Pass pass, int first, int end) {
    int left = pass.sweeps - (pass.checks ? 1 : 0);
    if (left >= kStraight) {
#pragma unroll
      for (int k = 0; k < kStraight; ++k) sweep_ends_last();
      left -= kStraight;
    }
#pragma unroll 1
    for (; left > 0; --left) sweep_ends_last();
    return pass.checks ? sweep<true>(first, end) : 0;
  }

  // For short runs, where a sweep waits on its shuffles: only one multiply-add depends on each.
  __device__ void sweep_ends_last() {
    const double before = __shfl_up_sync(kAllLanes, phi[kRun - 1], 1);
    const double after = __shfl_down_sync(kAllLanes, phi[0], 1);
    double left = 0;
#pragma unroll
    for (int k = 0; k < kRun; ++k) {
      const double right = k + 1 < kRun ? phi[k + 1] : 0;
      // A cell at either end gets its outer neighbour after the loop.
      const double inner = k == 0 ? right : left;
      const double sum = k == 0 || k + 1 == kRun ? inner : left + right;
      left = phi[k];
      phi[k] = fma(around, sum, fma(self, phi[k], source[k]));
    }
    phi[0] = fma(around, before, phi[0]);
    phi[kRun - 1] = fma(around, after, phi[kRun - 1]);
  }

  double around;
  double self;
  double phi[kRun];
  double source[kRun];  // b's part of the update
};

}  // namespace assay::jacobi
