// Bounding boxes, and finding a cloud's with atomics.
#pragma once

#include <cmath>

#include <cub/block/block_reduce.cuh>
#include <cuda/std/array>

#include "assay/launch.cuh"

namespace assay::radius_search {

struct alignas(16) Box {
  // NaN, which pads the last leaf of a tree, changes nothing.
  __device__ void include(float3 from, float3 to) {
    low = {fminf(low.x, from.x), fminf(low.y, from.y), fminf(low.z, from.z), 0};
    high = {fmaxf(high.x, to.x), fmaxf(high.y, to.y), fmaxf(high.z, to.z), 0};
  }
  __device__ void include(float x, float y, float z) { include({x, y, z}, {x, y, z}); }
  __device__ void include(const Box& other) {
    include({other.low.x, other.low.y, other.low.z}, {other.high.x, other.high.y, other.high.z});
  }

  float4 low{INFINITY, INFINITY, INFINITY, 0};
  float4 high{-INFINITY, -INFINITY, -INFINITY, 0};
};

// A box that many warps widen at once. All zero bytes make it empty.
class SharedBox {
 public:
  // Every lane calls it.
  __device__ void include(const Box& box) {
    const auto sides = sides_of(box);
#pragma unroll
    for (int k = 0; k < 6; ++k) {
      float side = sides[k];
      for (int offset = kWarpSize / 2; offset > 0; offset /= 2) {
        side = fmaxf(side, __shfl_xor_sync(kAllLanes, side, offset));
      }
      // Most warps have nothing to add, and a read is cheaper than a contended atomic.
      if (threadIdx.x % kWarpSize == 0 && rank(side) > __ldcg(ranks_ + k))
        atomicMax(ranks_ + k, rank(side));
    }
  }

  // Every thread calls it, once. It is quicker, since one thread a block goes to the six words.
  template <int kThreads>
  __device__ void include_block(const Box& own) {
    using Reduce = cub::BlockReduce<Box, kThreads>;
    __shared__ typename Reduce::TempStorage storage;
    const Box whole = Reduce(storage).Reduce(own, [](Box a, const Box& b) {
      a.include(b);
      return a;
    });
    if (threadIdx.x != 0) return;
    const auto sides = sides_of(whole);
#pragma unroll
    for (int k = 0; k < 6; ++k) atomicMax(ranks_ + k, rank(sides[k]));
  }

  __device__ Box get() const {
    return {{-side(0), -side(1), -side(2), 0}, {side(3), side(4), side(5), 0}};
  }

 private:
  static constexpr unsigned kSign = 1U << 31U;

  // Each grows as the box does.
  __device__ static cuda::std::array<float, 6> sides_of(const Box& box) {
    return {-box.low.x, -box.low.y, -box.low.z, box.high.x, box.high.y, box.high.z};
  }
  // Floats as unsigned integers in the same order.
  __device__ static unsigned rank(float value) {
    const unsigned bits = __float_as_uint(value);
    return (bits & kSign) != 0 ? ~bits : bits | kSign;
  }
  __device__ float side(int k) const {
    const unsigned bits = __ldcg(ranks_ + k);
    return __uint_as_float((bits & kSign) != 0 ? bits & ~kSign : ~bits);
  }

  unsigned ranks_[6];
};

}  // namespace assay::radius_search
