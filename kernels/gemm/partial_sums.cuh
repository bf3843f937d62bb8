// From the registers of the blocks that share a tile to c, through their shared memory.
#pragma once

#include "ring.cuh"

namespace assay::gemm {

// A block's sums in shared memory, laid out as in c. The padding spreads a warp's over the banks.
template <int kWidth>
class PartialSums {
 public:
  // With `swaps`, the registers hold the transpose.
  __device__ PartialSums(std::byte* memory, bool swaps, int groups)
      : sums_(reinterpret_cast<float*>(memory)),
        swaps_(swaps),
        groups_(groups),
        pitch_(swaps ? groups * hopper::kGroupRows + 4 : kWidth + 8) {}

  __device__ void put(const float* sums) const {
    const int lane = threadIdx.x % kWarpSize;
    const int tall = threadIdx.x / kWarpSize * 16 + lane / 4;
    const int wide = lane % 4 * 2;
    if (swaps_) {
#pragma unroll
      for (int i = 0; i < kWidth / 2; ++i)
        sums_[(wide + i / 4 * 8 + i % 2) * pitch_ + tall + i / 2 % 2 * 8] = sums[i];
    } else {
#pragma unroll
      for (int i = 0; i < kWidth / 2; i += 2) {
        float* pair = &sums_[(tall + i / 2 % 2 * 8) * pitch_ + wide + i / 4 * 8];
        *reinterpret_cast<float2*>(pair) = {sums[i], sums[i + 1]};
      }
    }
  }

  // The blocks along x hold the parts. Each adds up, and stores, a share of the tile's vectors,
  // with its first `adding` threads: all of them, if there are several parts.
  template <class Out>
  __device__ void add_up(const Operands<void, void>& p, int2 corner, unsigned adding) const {
    constexpr int kAtOnce = 4;
    const int rows = swaps_ ? kWidth : groups_ * hopper::kGroupRows;
    const int vectors = (swaps_ ? groups_ * hopper::kGroupRows : kWidth) / 4;
    const int count = min(rows, p.m - corner.y) * vectors;
    const int parts = gridDim.x;
    const int threads = static_cast<int>(adding) * parts;
    const int first_rank = hopper::cluster_rank() - blockIdx.x;
#pragma unroll 1
    for (int first = static_cast<int>(thread_index()); first < count; first += kAtOnce * threads) {
      int2 places[kAtOnce];
      float4 sums[kAtOnce] = {};
#pragma unroll
      for (int j = 0; j < kAtOnce; ++j) {
        const int i = min(first + j * threads, count - 1);
        const int row = swaps_ ? i >> (3 + groups_) : i / (kWidth / 4);
        places[j] = {4 * (i - row * vectors), row};
      }
#pragma unroll 2
      for (int rank = first_rank; rank < first_rank + parts; ++rank) {
#pragma unroll
        for (int j = 0; j < kAtOnce; ++j) {
          if (first + j * threads < count)
            add(sums[j], rank, &sums_[places[j].y * pitch_ + places[j].x]);
        }
      }
#pragma unroll
      for (int j = 0; j < kAtOnce; ++j) {
        if (first + j * threads < count && corner.x + places[j].x < p.n)
          store<Out>(p, corner.y + places[j].y, corner.x + places[j].x, sums[j]);
      }
    }
  }

 private:
  // The vector at that place in block `rank` of the cluster.
  __device__ static void add(float4& sum, int rank, const float* place) {
    float4 x;  // NOLINT(misc-const-correctness): the assembly writes it
    asm volatile(
        "{ .reg .b32 there; mapa.shared::cluster.u32 there, %4, %5;"
        "ld.shared::cluster.v4.f32 {%0, %1, %2, %3}, [there]; }"
        : "=f"(x.x), "=f"(x.y), "=f"(x.z), "=f"(x.w)
        : "r"(shared_address(place)), "r"(rank));
    add_to(sum, x);
  }

  template <class Out>
  __device__ static void store(const Operands<void, void>& p, int row, int column, float4 sum) {
    Out* to = static_cast<Out*>(p.c) + std::int64_t{row} * p.n + column;
    if (p.n % 4 != 0) {
      const float four[] = {sum.x, sum.y, sum.z, sum.w};
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        if (column + i < p.n) to[i] = static_cast<Out>(four[i]);
      }
    } else if constexpr (sizeof(Out) == 4) {
      *reinterpret_cast<float4*>(to) = sum;
    } else {
      *reinterpret_cast<uint2*>(to) = {packed_pair<Out>(sum.x, sum.y),
                                       packed_pair<Out>(sum.z, sum.w)};
    }
  }

  float* sums_;
  bool swaps_;
  int groups_;
  int pitch_;
};

// A warp's whole sums, for a 16-bit c with rows of whole vectors. It needs no other warp.
template <class Out, int kWidth>
__device__ void store_whole_sums(const Operands<void, void>& p, std::byte* memory, int2 corner,
                                 const float* sums) {
  constexpr int kPitch = 2 * kWidth + 16;
  constexpr int kVectors = kWidth / 8;
  const int lane = threadIdx.x % kWarpSize;
  const int top = threadIdx.x / kWarpSize * 16;
  auto* const rows = reinterpret_cast<std::byte(*)[kPitch]>(memory) + top;
#pragma unroll
  for (int column = 0; column < kWidth; column += 16)
    hopper::store_matrices<Out>(shared_address(&rows[lane % 16][lane / 16 * 16 + 2 * column]),
                                sums + column / 2);
  __syncwarp();  // or the lanes would read rows that are not there yet
  // All are read before the first is stored, or each store would wait for its own.
  int4 vectors[kVectors / 2];
#pragma unroll
  for (int j = 0; j < kVectors / 2; ++j) {
    const unsigned i = j * kWarpSize + lane;
    vectors[j] = reinterpret_cast<const int4*>(rows[i / kVectors])[i % kVectors];
  }
  const int rows_left = p.m - corner.y - top;
  const int vectors_left = (p.n - corner.x) / 8;
  const unsigned pitch = p.n / 8;
  auto* const first = reinterpret_cast<int4*>(static_cast<Out*>(p.c) +
                                              (std::int64_t{corner.y} + top) * p.n + corner.x);
#pragma unroll
  for (int j = 0; j < kVectors / 2; ++j) {
    const unsigned i = j * kWarpSize + lane;
    const int row = i / kVectors;
    const int vector = i % kVectors;
    if (row < rows_left && vector < vectors_left) first[row * pitch + vector] = vectors[j];
  }
}

}  // namespace assay::gemm
