// The query of `grid` for unequal radii.
//
// With a lane for each sphere, a warp lasts as long as its widest. Here the runs of all 32 spheres
// are dealt out to the lanes, and then the points of those runs, so every lane has work until the
// end. The results come out in the order of the spheres.
#pragma once

#include "chords.cuh"
#include "warp_work.cuh"

namespace assay::radius_search::grid {

// One warp's search. It numbers the results of all its rows in one sequence, modulo 2^32. A sink
// gets put(number, point, the lane whose row it is) for each, and now and then settle(how many).
class DealtSearch {
 public:
  static constexpr int kAtOnce = 4;  // loads in flight for each lane

  struct Storage {
    float4 balls[kWarpSize];  // by lane
    Chords chords[kWarpSize];
    int2 runs[kWarpSize];  // by pile: from a dealt point's number to its item, and the run's lane
  };

  __device__ DealtSearch(const SortedCloud& cloud, Storage& storage)
      : cloud_(cloud), storage_(storage) {}

  // Returns the number at which this lane's row ends.
  template <class Sink>
  __device__ unsigned run(const Query& own, Sink& sink) {
    const Cells cells = cloud_.survey->cells;
    const Chords chords(cells, own.sphere, {cells, own, cloud_.survey->refusal != 0});
    storage_.balls[lane_index()] = ball_of(own);
    storage_.chords[lane_index()] = chords;
    __syncwarp();  // or a lane would read a sphere that is not there yet

    // No pile is empty, so its number is its lane's.
    Deal runs(chords.count(cells));
    const auto take = [&](int first) -> OwnedRun {
      const int owner = runs.pile_from(first);
      const int n = first + lane_index() - __shfl_sync(kAllLanes, runs.begin(), owner);
      const Chords owners = storage_.chords[owner];
      return {owners.nth(cloud_.starts, cells, n, first + lane_index() < runs.total()), owner};
    };
    OwnedRun next = take(0);
    for (int first = 0; first < runs.total(); first += kWarpSize) {
      const OwnedRun taken = next;
      // Its loads are under way during the tests.
      if (first + kWarpSize < runs.total()) next = take(first + kWarpSize);
      test_runs(taken, min(runs.end() - first, kWarpSize), sink);
    }
    return row_end_;
  }

 private:
  struct OwnedRun : Run {
    int owner;
  };

  // The first `own_runs` lanes have runs of this lane's sphere, or of those before it.
  template <class Sink>
  __device__ void test_runs(const OwnedRun& run, int own_runs, Sink& sink) {
    Deal points(run.end - run.begin);
    const int pile = points.own_pile();
    __syncwarp();  // or a lane would overwrite runs that another still reads
    if (!run.empty()) storage_.runs[pile] = {run.end - points.end(), run.owner};
    __syncwarp();  // or a lane would read runs that are not there yet

    const int own_points = __shfl_sync(kAllLanes, points.end(), own_runs - 1);
    const int own_last = own_runs > 0 ? own_points - 1 : -1;
    if (own_runs > 0) row_end_ = found_;
#pragma unroll 1
    for (int start = 0; start < points.total(); start += kAtOnce * kWarpSize) {
      float4 items[kAtOnce];
      int owners[kAtOnce];
#pragma unroll
      for (int k = 0; k < kAtOnce; ++k) {
        const int first = start + k * kWarpSize;
        if (k > 0 && first >= points.total()) break;
        const int2 from = storage_.runs[points.pile_from(first)];
        items[k] = __ldg(cloud_.items + (from.x + min(first + lane_index(), points.total() - 1)));
        owners[k] = from.y;
      }
#pragma unroll
      for (int k = 0; k < kAtOnce; ++k) {
        const int first = start + k * kWarpSize;
        if (k > 0 && first >= points.total()) break;
        const float4 ball = storage_.balls[owners[k]];
        const bool is_inside = margin(ball, items[k].x, items[k].y, items[k].z) >= 0 &&
                               first + lane_index() < points.total();
        const unsigned inside = lanes_where(is_inside);
        const unsigned so_far = found_ + count_so_far(inside);
        found_ += __popc(inside);
        if (is_inside) sink.put(so_far - 1, index_of(items[k]), owners[k]);
        const unsigned at_own_last = __shfl_sync(kAllLanes, so_far, own_last);
        if (own_last >= first) row_end_ = at_own_last;
      }
      sink.settle(found_);
    }
  }

  const SortedCloud& cloud_;
  Storage& storage_;
  unsigned found_ = 0;
  unsigned row_end_ = 0;
};

}  // namespace assay::radius_search::grid
