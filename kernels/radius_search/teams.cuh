// In a dense cloud a warp's queries lie close together, and need much the same points.
//
// Such lanes form a team. The warp reads the cells around the team's box once, and drops each point
// that is out of reach of the whole box. The rest it tests in batches.
#pragma once

#include "cell_runs.cuh"
#include "warp_work.cuh"

namespace assay::radius_search::grid {

// The whole warp calls it. A team is the first lane that is left, and those that are near it.
template <class Visit>
__device__ void for_each_team(const SortedCloud& cloud, const Query& own, Visit visit) {
  constexpr float kAlong = 8;  // cells; queries follow each other along x
  constexpr float kAcross = 1.5F;
  for (unsigned left = lanes_where(own.row >= 0); left != 0;) {
    const auto within = [&](float cells, float coordinate) {
      const float first = __shfl_sync(kAllLanes, coordinate, __ffs(static_cast<int>(left)) - 1);
      return lanes_where(fabsf(coordinate - first) * cloud.survey->cells.y.scale <= cells);
    };
    const unsigned team = left & within(kAlong, own.sphere.x) & within(kAcross, own.sphere.y) &
                          within(kAcross, own.sphere.z);
    left &= ~team;
    visit(team);
  }
}

// The whole warp calls it, and each lane gets visit(point, whether it is within the run). The
// next points are loaded meanwhile, or a warp with many teams would hold up the kernel's end.
template <class Visit>
__device__ void for_each_point(const SortedCloud& cloud, const Cells& cells,
                               const Footprint& footprint, Visit visit) {
  const int rounds = footprint.x.start + footprint.x.cells > cells.x.size ? 2 : 1;
#pragma unroll 1
  for (int first = 0; first < rounds * footprint.y.cells * footprint.z.cells; first += kWarpSize) {
    const Run held = nth_run(cloud.starts, cells, footprint, first + lane_index());
    unsigned left = lanes_where(!held.empty());
    Run next;
    float4 ahead{};
    const auto advance = [&] {
      next.begin += kWarpSize;
      if (next.empty()) {
        if (left == 0) return;
        const int lane = __ffs(static_cast<int>(left)) - 1;
        left &= left - 1;
        next = {__shfl_sync(kAllLanes, held.begin, lane), __shfl_sync(kAllLanes, held.end, lane)};
      }
      ahead = __ldg(cloud.items + min(next.begin + lane_index(), next.end - 1));
    };
#pragma unroll 1
    for (advance(); !next.empty();) {
      const float4 point = ahead;
      const bool is_in_run = next.begin + lane_index() < next.end;
      advance();
      visit(point, is_in_run);
    }
  }
}

// The whole warp calls it. Each point that the team may need goes to put(slot, point), in one lane.
// test(count) follows when the kBatch slots are full, and at the end.
template <int kBatch, class Put, class Test>
__device__ void for_each_batch(const SortedCloud& cloud, const Query& own, unsigned team, Put put,
                               Test test) {
  const auto most = [&](float value) { return warp_max(is_among(team) ? value : -INFINITY); };
  const Sphere& sphere = own.sphere;
  const float3 low{-most(-sphere.x), -most(-sphere.y), -most(-sphere.z)};
  const float3 high{most(sphere.x), most(sphere.y), most(sphere.z)};
  const float radius = most(sphere.r);
  const float reach = squared_length(0, 0, radius);
  const auto gap = [](float at, float from, float to) { return at - fminf(fmaxf(at, from), to); };

  int used = 0;
  const Cells cells = cloud.survey->cells;
  for_each_point(cloud, cells, {cells, low, high, radius}, [&](float4 point, bool is_in_run) {
    // Rounding keeps the order of numbers, so no sphere of the team has more of a margin.
    const bool is_near = margin(reach, gap(point.x, low.x, high.x), gap(point.y, low.y, high.y),
                                gap(point.z, low.z, high.z)) >= 0 &&
                         is_in_run;
    const unsigned near = lanes_where(is_near);
    const int slot = used + count_so_far(near) - 1;
    if (is_near && slot < kBatch) put(slot, point);
    used += __popc(near);
    if (used < kBatch) return;
    __syncwarp();  // or a lane would test points that are not there yet
    test(kBatch);
    __syncwarp();  // or a lane would overwrite points that another still tests
    used -= kBatch;
    if (is_near && slot >= kBatch) put(slot - kBatch, point);
  });
  __syncwarp();  // likewise
  if (used > 0) test(used);
  __syncwarp();
}

}  // namespace assay::radius_search::grid
