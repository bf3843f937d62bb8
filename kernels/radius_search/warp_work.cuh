// What the lanes of a warp work out together. The whole warp calls each of these.
#pragma once

#include "../warps.cuh"
#include "assay/launch.cuh"

namespace assay::radius_search {

__device__ inline int lane_index() { return static_cast<int>(threadIdx.x % kWarpSize); }

// The bits below `count`, which may be out of range either way.
__device__ inline unsigned bits_below(int count) { return __funnelshift_lc(~0U, 0, max(count, 0)); }

__device__ inline unsigned lanes_where(bool own) { return __ballot_sync(kAllLanes, own ? 1 : 0); }
__device__ inline bool is_among(unsigned lanes) { return (lanes >> lane_index() & 1U) != 0; }

// How many of `lanes` there are up to this one, itself included.
__device__ inline int count_so_far(unsigned lanes) {
  unsigned so_far = 0;  // NOLINT(misc-const-correctness): the assembly writes it
  asm("mov.u32 %0, %%lanemask_le;" : "=r"(so_far));
  return __popc(lanes & so_far);
}

__device__ inline int sum_so_far(int own) {
#pragma unroll
  for (int offset = 1; offset < kWarpSize; offset *= 2) {
    // The shuffle itself says whether there is such a lane, which saves a comparison.
    asm volatile(
        "{ .reg .pred is; .reg .b32 other; shfl.sync.up.b32 other|is, %0, %1, 0, 0xFFFFFFFF;"
        "@is add.s32 %0, %0, other; }"
        : "+r"(own)
        : "r"(offset));
  }
  return own;
}

__device__ inline int warp_max(int own) {
#if __CUDA_ARCH__ >= 800
  return __reduce_max_sync(kAllLanes, own);
#else
  for (int offset = kWarpSize / 2; offset > 0; offset /= 2)
    own = max(own, __shfl_xor_sync(kAllLanes, own, offset));
  return own;
#endif
}

__device__ inline float warp_max(float own) {
  // Between floats and integers in the same order, either way.
  const auto flipped = [](int bits) { return bits < 0 ? bits ^ 0x7FFFFFFF : bits; };
  return __int_as_float(flipped(warp_max(flipped(__float_as_int(own)))));
}

__device__ inline unsigned warp_or(unsigned own) {
#if __CUDA_ARCH__ >= 800
  return __reduce_or_sync(kAllLanes, own);
#else
  for (int offset = kWarpSize / 2; offset > 0; offset /= 2)
    own |= __shfl_xor_sync(kAllLanes, own, offset);
  return own;
#endif
}

// Each lane has a pile of items, of any size. Laid end to end, they are dealt out one to a lane.
class Deal {
 public:
  __device__ explicit Deal(int size)
      : end_(sum_so_far(size)),
        begin_(size > 0 ? end_ - size : -1),
        total_(__shfl_sync(kAllLanes, end_, kWarpSize - 1)) {}

  __device__ int total() const { return total_; }
  __device__ int begin() const { return begin_; }  // of this lane's pile, unless that is empty
  __device__ int end() const { return end_; }
  // Piles are numbered without the empty ones.
  __device__ int own_pile() const { return count_so_far(lanes_where(begin_ >= 0)) - 1; }

  // The pile of item `first` + lane, or past the end the last one. Call it for 0, 32, 64 and so on.
  __device__ int pile_from(int first) {
    const unsigned begins = warp_or(__funnelshift_lc(0, 1, begin_ - first));
    const int pile = last_pile_ + count_so_far(begins);
    last_pile_ += __popc(begins);
    return pile;
  }

 private:
  int end_;
  int begin_;
  int total_;
  int last_pile_ = -1;
};

}  // namespace assay::radius_search
