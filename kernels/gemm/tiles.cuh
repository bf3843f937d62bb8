// What the GPU's products share: the order of their tiles, and making and writing a warp's sums.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <string>

#include "assay/launch.cuh"
#include "assay/layouts/gemm.hpp"
#include "assay/tensor_cores.cuh"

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

// sums (16x8) += a (16x16) * b, each as a lane holds it.
template <class In>
__device__ void add_product(float* sums, const std::uint32_t (&a)[4], const std::uint32_t (&b)[2]) {
  // NOLINTNEXTLINE(bugprone-branch-clone): the assembly differs
  if constexpr (std::is_same_v<In, __half>) {
    ASSAY_MMA("m16n8k16", "f16.f16", sums, a, b);
  } else {
    ASSAY_MMA("m16n8k16", "bf16.bf16", sums, a, b);
  }
}

// For a kernel that uses that.
template <class Kernel>
void require_mma(Kernel kernel) {
  if (compiled_for(kernel) < 80)
    throw Unsupported("it needs a GPU, and a build, for sm_80 or later");
}

// For Variant::declines, of a kernel for 16-bit inputs.
inline std::string unless_few_rows(const Params& params, int most) {
  if (params.integer("m") > most) return "it takes at most " + std::to_string(most) + " rows";
  return unless_16_bit(params);
}

__device__ inline void add_to(float4& sum, const float4& x) {
  sum = {sum.x + x.x, sum.y + x.y, sum.z + x.z, sum.w + x.w};
}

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
  const int column = left + lane % 4 * 2;
#pragma unroll
  for (int i = 0; i < 4; i += 2) {
    const int row = top + lane / 4 + i * 4;
    if (row >= p.m || column >= p.n) continue;
    Out* const to = p.c + std::int64_t{row} * p.n + column;
    if (p.n % 2 != 0) {
      to[0] = static_cast<Out>(sums[i]);
      if (column + 1 < p.n) to[1] = static_cast<Out>(sums[i + 1]);
    } else if constexpr (sizeof(Out) == 4) {
      *reinterpret_cast<float2*>(to) = {sums[i], sums[i + 1]};
    } else {
      *reinterpret_cast<std::uint32_t*>(to) = packed_pair<Out>(sums[i], sums[i + 1]);
    }
  }
}

}  // namespace assay::gemm
