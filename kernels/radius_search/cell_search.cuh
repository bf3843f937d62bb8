// The query of `grid` for equal radii: each thread tests its own runs, or a team shares its points.
#pragma once

#include <algorithm>

#include "stashed_rows.cuh"
#include "team_writer.cuh"

namespace assay::radius_search::grid {

struct CellTuning {
  using RowWriter = TeamWriter;
  static constexpr int kFillingBlocks = 7;
  static constexpr int kCountingBlocks = std::min(kBusyBlocks, 9);  // no more have shared memory
};

struct CellSearch : SortedCloud {
  static constexpr int kAtOnce = 4;       // loads in flight for each query
  static constexpr int kLongRun = 20;     // points
  static constexpr int kTooLongRun = 28;  // for its row to be likely to fit the stash
  static constexpr int kMostTeams = 2;    // in a warp that counts together

  __device__ Query query(int slot) const { return sorted_query(*this, slot); }

  __device__ void run(const Query& own, Stasher& stasher) const {
    const Cells cells = survey->cells;
    const Footprint footprint(cells, own, survey->refusal != 0);
    const bool is_dense = survey->dense != 0;
    int batches = 0;
    const Run middle = is_dense ? middle_run(starts, cells, footprint) : Run();
    if (is_dense && is_long_and_shared(middle, own)) {
      if (middle.end - middle.begin >= kTooLongRun) stasher.give_up();
      for_each_team(*this, own,
                    [&](unsigned team) { count_together(own, team, stasher, batches); });
    } else {
      for_each_run(starts, cells, footprint, [&](Run run) {
#pragma unroll 1
        for (; !run.empty(); run.begin += kAtOnce) test_first(run, own, stasher);
      });
    }
    if (is_dense) trails.lengths[Trails::own()] = batches <= trails.capacity ? batches : 0;
  }

  __device__ void run(const Query& own, TeamWriter& writer) const {
    const int batches = survey->dense != 0 ? trails.lengths[Trails::own()] : 0;
    if (batches > 0) {
      writer.replay(trails.own_batches(), batches, own.row >= 0);
    } else {
      for_each_team(*this, own, [&](unsigned team) { writer.search(*this, own, team); });
    }
  }

  __device__ bool is_long_and_shared(Run run, const Query& own) const {
    if (!any_lane(run.end - run.begin >= kLongRun)) return false;
    int teams = 0;
    for_each_team(*this, own, [&](unsigned /*team*/) { ++teams; });
    return teams <= kMostTeams;
  }

  // Every lane tests every point. A broadcast from shared memory is much cheaper than a load for
  // each lane. `noted` counts the batches of the warp's trail.
  __device__ void count_together(const Query& own, unsigned team, Stasher& stasher,
                                 int& noted) const {
    constexpr int kVectors = kWarpSize / 4;
    __shared__ float4 batches[kSearchWarps][4][kVectors];
    float4(&batch)[4][kVectors] = batches[warp_index()];
    const auto put = [&](int slot, float4 point) {
      (&batch[0]->x)[slot] = point.x, (&batch[1]->x)[slot] = point.y;
      (&batch[2]->x)[slot] = point.z, (&batch[3]->x)[slot] = point.w;
    };
    const float4 ball = ball_of(own);
    Batch* const trail = trails.own_batches();
    for_each_batch<kWarpSize>(*this, own, team, put, [&](int held) {
      unsigned outside = 0;  // the margins' signs, shifted in from the last point to the first
#pragma unroll
      for (int i = kVectors - 1; i >= 0; --i) {
        const float4 x = batch[0][i];
        const float4 y = batch[1][i];
        const float4 z = batch[2][i];
        outside = __funnelshift_l(margin(ball, x.w, y.w, z.w), outside, 1);
        outside = __funnelshift_l(margin(ball, x.z, y.z, z.z), outside, 1);
        outside = __funnelshift_l(margin(ball, x.y, y.y, z.y), outside, 1);
        outside = __funnelshift_l(margin(ball, x.x, y.x, z.x), outside, 1);
      }
      const unsigned inside = is_among(team) ? bits_below(held) & ~outside : 0;
      stasher.add_staged(batch[3], inside);
      if (noted < trails.capacity) {
        __stcs(trail[noted].indices + lane_index(), (&batch[3]->x)[lane_index()]);
        __stcs(trail[noted].inside + lane_index(), inside);
      }
      ++noted;
    });
  }

  // Of a run that is not empty.
  __device__ void test_first(Run run, const Query& own, Stasher& stasher) const {
    float4 found[kAtOnce];
#pragma unroll
    for (int k = 0; k < kAtOnce; ++k) {
      if (k == 0 || run.begin + k < run.end) found[k] = __ldg(items + run.begin + k);
    }
#pragma unroll
    for (int k = 0; k < kAtOnce; ++k) {
      const bool inside = margin(ball_of(own), found[k].x, found[k].y, found[k].z) >= 0;
      if (inside && run.begin + k < run.end) stasher.add(index_of(found[k]));
    }
  }

  Trails trails;
};

}  // namespace assay::radius_search::grid
