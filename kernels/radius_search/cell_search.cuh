// The query of `grid`: each thread tests its own runs of points, or a warp shares them.
#pragma once

#include <climits>

#include "cell_runs.cuh"
#include "stashed_rows.cuh"
#include "warp_writer.cuh"

namespace assay::radius_search::grid {

__device__ inline int warp_min(int value) {
#if __CUDA_ARCH__ >= 800
  return __reduce_min_sync(kAllLanes, value);
#else
  for (int offset = kWarpSize / 2; offset > 0; offset /= 2)
    value = min(value, __shfl_xor_sync(kAllLanes, value, offset));
  return value;
#endif
}

// The bits below `count`, which may be out of range either way.
__device__ inline unsigned bits_below(int count) { return __funnelshift_lc(~0U, 0, max(count, 0)); }

// Negative if the point is outside. Spelled out, so that every kernel rounds alike.
__device__ inline int margin(const Query& query, float x, float y, float z) {
  x -= query.sphere.x, y -= query.sphere.y, z -= query.sphere.z;
  return __float_as_int(__fmaf_rn(-x, x, __fmaf_rn(-y, y, __fmaf_rn(-z, z, query.reach))));
}

struct CellTuning {
  using RowWriter = WarpWriter;
  static constexpr int kFillingBlocks = 8;
#if __CUDA_ARCH__ >= 800
  static constexpr int kCountingBlocks = 10;
#else
  static constexpr int kCountingBlocks = 8;
#endif
};

struct CellSearch : SortedCloud {
  static constexpr int kAtOnce = kSpareItems + 1;  // loads in flight for each query
  static constexpr int kLongRun = 40;              // points

  __device__ Query query(int slot) const {
    const bool unequal = survey->unequal != 0;
    const bool grouped = unequal && queries >= kLeastForGroups;
    const float4 centre = items[survey->apart != 0 || grouped ? count + slot : slot];
    const float radius =
        grouped ? radii_of(*this)[slot] : spheres[unequal ? index_of(centre) : 0].r;
    return {{centre.x, centre.y, centre.z, radius}, index_of(centre)};
  }

  template <class Sink>
  __device__ void run(const Query& own, Sink& sink) const {
    CellRuns runs(*this, own.sphere, own.row >= 0 && survey->refusal == 0);
    if (survey->dense != 0 && are_long_and_shared(runs)) {
      search_together(runs, own, sink);
    } else {
      search_alone(runs, own, sink);
    }
  }

  __device__ static bool are_long_and_shared(const CellRuns& runs) {
    const Run own = runs.done() ? Run{} : runs.middle();
    const int longest = -warp_min(own.begin - own.end);
    const int begin = warp_min(own.empty() ? INT_MAX : own.begin);
    const int end = -warp_min(-own.end);
    return longest >= kLongRun && (end - begin) / 3 < longest;
  }

  // The warp stages the first 32 points that any lane still needs, and every lane tests them all.
  // A broadcast from shared memory is much cheaper than a load for each lane.
  template <class Sink>
  __device__ void search_together(CellRuns& runs, const Query& own, Sink& sink) const {
    constexpr int kVectors = kWarpSize / 4;
    __shared__ float4 stages[kSearchThreads / kWarpSize][4][kVectors];
    auto& [xs, ys, zs, indices] = stages[threadIdx.x / kWarpSize];
    const int lane = threadIdx.x % kWarpSize;
    for (Run run;;) {
      while (run.empty() && !runs.done()) run = runs.next();
      const int first = warp_min(run.empty() ? INT_MAX : run.begin);
      if (first == INT_MAX) return;
      const float4 point = __ldg(items + min(first + lane, count - 1));
      __syncwarp();  // or a lane would overwrite points that another still tests
      (&xs->x)[lane] = point.x, (&ys->x)[lane] = point.y, (&zs->x)[lane] = point.z;
      (&indices->x)[lane] = point.w;
      __syncwarp();  // or a lane would test points that are not there yet

      unsigned outside = 0;  // the margins' signs, shifted in from the last point to the first
#pragma unroll
      for (int i = kVectors - 1; i >= 0; --i) {
        const float4 x = xs[i];
        const float4 y = ys[i];
        const float4 z = zs[i];
        outside = __funnelshift_l(margin(own, x.w, y.w, z.w), outside, 1);
        outside = __funnelshift_l(margin(own, x.z, y.z, z.z), outside, 1);
        outside = __funnelshift_l(margin(own, x.y, y.y, z.y), outside, 1);
        outside = __funnelshift_l(margin(own, x.x, y.x, z.x), outside, 1);
      }
      const unsigned in_run = bits_below(run.end - first) & ~bits_below(run.begin - first);
      sink.add_staged(indices, in_run & ~outside);
      run.begin = max(run.begin, first + kWarpSize);
    }
  }

  __device__ void search_alone(CellRuns& runs, const Query& own, Stasher& stasher) const {
    const auto search = [&](Run run) {
#pragma unroll 1
      for (; !run.empty(); run.begin += kAtOnce) test_first<true>(run, own, stasher);
    };
    if (survey->unequal != 0) {
      runs.for_each<true>(search);
    } else {
      runs.for_each<false>(search);
    }
  }

  // The lanes keep in step, since they store their indices together.
  __device__ void search_alone(CellRuns& runs, const Query& own, WarpWriter& writer) const {
    for (Run run;; run.begin += kAtOnce) {
      if (run.empty() && !runs.done()) run = runs.next();
      if (!any_lane(!run.empty() || !runs.done())) return;
      if (!run.empty()) test_first<false>(run, own, writer);
      writer.settle();
    }
  }

  // Of a run that is not empty. With kSparing it loads nothing past the end, which takes registers.
  template <bool kSparing, class Sink>
  __device__ void test_first(Run run, const Query& own, Sink& sink) const {
    float4 found[kAtOnce];
#pragma unroll
    for (int k = 0; k < kAtOnce; ++k) {
      if (!kSparing || k == 0 || run.begin + k < run.end) found[k] = __ldg(items + run.begin + k);
    }
#pragma unroll
    for (int k = 0; k < kAtOnce; ++k) {
      const bool inside = margin(own, found[k].x, found[k].y, found[k].z) >= 0;
      if (inside && run.begin + k < run.end) sink.add(index_of(found[k]));
    }
  }
};

}  // namespace assay::radius_search::grid
