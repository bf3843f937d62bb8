// What the GPU's products share: the order of their tiles, and writing tensor cores' sums.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "assay/launch.cuh"
#include "assay/layouts/gemm.hpp"

namespace assay::gemm {

// Tiles of c are taken down a band of kBand rows of them before moving right, so that those which
// run together share their inputs in the L2.
template <int kRows, int kColumns, int kBand = 8>
struct Tiles {
  __host__ __device__ Tiles(int m, int n)
      : down(static_cast<int>(ceil_div(m, kRows))),
        across(static_cast<int>(ceil_div(n, kColumns))) {}

  __host__ __device__ int count() const { return down * across; }
  // The first row in y, and the first column in x.
  __device__ int2 corner(int tile) const {
    const int top = tile / (kBand * across) * kBand;
    const int height = min(kBand, down - top);
    const int within = tile - top * across;
    return {within / height * kColumns, (top + within % height) * kRows};
  }

  int down;
  int across;
};

template <class T>
__device__ std::uint32_t packed_pair(float low, float high) {
  if constexpr (std::is_same_v<T, __half>) {
    const __half2 pair = __floats2half2_rn(low, high);
    return *reinterpret_cast<const std::uint32_t*>(&pair);
  } else {
    const __nv_bfloat162 pair = __floats2bfloat162_rn(low, high);
    return *reinterpret_cast<const std::uint32_t*>(&pair);
  }
}

// A lane's four sums of a 16x8 fragment whose corner is (top, left): two columns, in two rows.
template <class In, class Out>
__device__ void store_fragment(const Operands<In, Out>& p, int top, int left, const float* sums) {
  const int lane = threadIdx.x % kWarpSize;
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    const int row = top + lane / 4 + i / 2 * 8;
    const int column = left + lane % 4 * 2 + i % 2;
    if (row < p.m && column < p.n)
      p.c[std::int64_t{row} * p.n + column] = static_cast<Out>(sums[i]);
  }
}

}  // namespace assay::gemm
