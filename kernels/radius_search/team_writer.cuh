// Writes long rows, from a trail or by a second search.
//
// Where a lane finds its own row, the indices must be turned around in shared memory before whole
// sectors can leave. Here the lanes hold points instead, and the spheres take turns, so that what
// the warp finds at once belongs to one row.
#pragma once

#include <cstdint>

#include "assay/tensor_cores.cuh"
#include "teams.cuh"
#include "trail.cuh"

namespace assay::radius_search::grid {

// The whole warp calls each of its functions.
class TeamWriter {
  static constexpr int kSearched = 8;      // points that a lane holds in a search
  static constexpr int kReplayed = 16;     // and from a trail
  static constexpr int kPage = kReplayed;  // batches, which the lanes then hold together

  struct Replay {
    // By owner and then by lane, with an odd pitch to spread both over the banks. The bits of the
    // lane's points are in the low half, and where they start in `found` is in the high half.
    unsigned shares[kWarpSize][kWarpSize + 1];
    float found[kReplayed * kWarpSize];
  };
  union Storage {
    Replay replay;
    float4 points[kSearched * kWarpSize];
  };

 public:
  using Stage = int4[ceil_div(sizeof(Storage), kWarpSize * sizeof(int4))];

  __device__ TeamWriter(Stage& stage, std::int32_t* indices, std::int64_t begin,
                        std::int64_t /*end*/)
      : storage_(reinterpret_cast<Storage&>((&stage)[-lane_index()])),
        indices_(indices),
        next_(begin) {}

  __device__ void replay(const Batch* batches, int length, bool is_wanted) {
#pragma unroll 1
    for (int first = 0; first < length; first += kPage)
      replay_page(batches + first, length - first, is_wanted);
  }

  __device__ void search(const SortedCloud& cloud, const Query& own, unsigned team) {
    for_each_batch<kSearched * kWarpSize>(
        cloud, own, team, [&](int slot, float4 point) { storage_.points[slot] = point; },
        [&](int count) { test_points(ball_of(own), team, count); });
  }

  __device__ void finish() const {}

 private:
  // Each lane holds half a batch.
  __device__ void replay_page(const Batch* batches, int length, bool is_wanted) {
    const int lane = lane_index();
    float4 held[kReplayed / 4];
    const float* half =
        batches[min(lane / 2, length - 1)].indices + (lane % 2 == 0 ? 0 : kReplayed);
#pragma unroll
    for (int k = 0; k < kReplayed / 4; ++k)
      held[k] = __ldg(reinterpret_cast<const float4*>(half) + k);
    unsigned inside[kPage];
#pragma unroll
    for (int k = 0; k < kPage; ++k)
      inside[k] = is_wanted && k < length ? __ldcs(batches[k].inside + lane) : 0;

    auto& [shares, found] = storage_.replay;
    unsigned total = 0;
#pragma unroll
    for (int k = 0; k < kWarpSize; ++k) {
      const unsigned bits = inside[k / 2] >> (k % 2 * kReplayed) & 0xFFFFU;
      shares[lane][k] = total << 16U | bits;
      total += __popc(bits);
    }
    __syncwarp();  // or a lane would read shares that are not there yet

#pragma unroll 1
    for (unsigned owners = lanes_where(total > 0); owners != 0; owners &= owners - 1) {
      const int owner = __ffs(static_cast<int>(owners)) - 1;
      const unsigned share = shares[owner][lane];
      gather<kReplayed>(found + (share >> 16U), share, [&](int k) { return (&held->x)[k]; });
      store(found, __shfl_sync(kAllLanes, total, owner), owner);
    }
    next_ += total;
  }

  __device__ void test_points(float4 own, unsigned team, int count) {
    const int lane = lane_index();
    float4 points[kSearched];
#pragma unroll
    for (int k = 0; k < kSearched; ++k) points[k] = storage_.points[k * kWarpSize + lane];
    const unsigned held = bits_below((count - lane + kWarpSize - 1) / kWarpSize);
    float* const found = &storage_.points->x;

#pragma unroll 1
    for (; team != 0; team &= team - 1) {
      const int owner = __ffs(static_cast<int>(team)) - 1;
      const auto owners = [&](float value) { return __shfl_sync(kAllLanes, value, owner); };
      const float4 ball{owners(own.x), owners(own.y), owners(own.z), owners(own.w)};
      unsigned outside = 0;  // the margins' signs, shifted in from the last point to the first
#pragma unroll
      for (int k = kSearched - 1; k >= 0; --k)
        outside = __funnelshift_l(margin(ball, points[k].x, points[k].y, points[k].z), outside, 1);
      const unsigned inside = held & ~outside;
      const int end = sum_so_far(__popc(inside));
      const int total = __shfl_sync(kAllLanes, end, kWarpSize - 1);
      gather<kSearched>(found + end - __popc(inside), inside, [&](int k) { return points[k].w; });
      store(found, total, owner);
      if (lane == owner) next_ += total;
    }
  }

  // Puts index(k) for each of the first kCount bits that is set, from `first` on.
  template <int kCount, class Index>
  __device__ static void gather(float* first, unsigned bits, Index index) {
    std::uint32_t place = shared_address(first);
    __syncwarp();  // or a lane would overwrite what another has yet to read
#pragma unroll
    for (int k = 0; k < kCount; ++k) {
      if ((bits >> k & 1U) == 0) continue;
      // For *first++ = index(k), the compiler takes twice the instructions.
      asm volatile("st.shared.f32 [%0], %1; add.u32 %0, %0, 4;"
                   : "+r"(place)
                   : "f"(index(k))
                   : "memory");
    }
    __syncwarp();  // or a lane would read indices that are not there yet
  }

  // To where the row of lane `owner` has got. From a sector's start, so that no two stores share
  // one.
  __device__ void store(const float* found, int count, int owner) const {
    constexpr int kSector = 8;  // indices
    constexpr int kAtOnce = 4 * kWarpSize;
    const std::int64_t first = __shfl_sync(kAllLanes, next_, owner);
    const int start = lane_index() - static_cast<int>(first & (kSector - 1));
    std::int32_t* target = indices_ + first + start;
#pragma unroll 1
    for (int i = start; i < count; i += kAtOnce, target += kAtOnce) {
#pragma unroll
      for (int k = 0; k < kAtOnce; k += kWarpSize) {
        if (static_cast<unsigned>(i + k) < count) target[k] = __float_as_int(found[i + k]);
      }
    }
  }

  Storage& storage_;  // the stages of the whole warp
  std::int32_t* indices_;
  std::int64_t next_;  // in this lane's row
};

}  // namespace assay::radius_search::grid
