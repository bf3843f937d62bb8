// A warp's tensor-core instruction, for 16-bit inputs on sm_80 and later.
//
// One mma does 2,048 multiply-adds, so feeding it is all that matters: tiles go straight from
// memory to shared memory, two steps ahead, and ldmatrix hands each lane its fragments. On Hopper
// this instruction cannot reach the tensor cores' full rate; that takes wgmma.
#include "tiles.cuh"

namespace assay::gemm::mma {
namespace {

constexpr int kSide = 128;
constexpr int kDepth = 32;
constexpr int kStages = 3;
constexpr int kWarpSide = 64;
constexpr int kThreads = kSide / kWarpSide * (kSide / kWarpSide) * kWarpSize;
constexpr int kVectors = kDepth / 8;  // of 16 bytes, in a row of a tile
using Order = Tiles<kSide, kSide>;

struct Tile {
  int4 vectors[kSide * kVectors];

  // Swizzled, so that the same vector of eight rows lies in all the banks.
  __device__ std::uint32_t address(int row, int vector) const {
    return shared_address(&vectors[row * kVectors + (vector ^ row / 2 % kVectors)]);
  }

  // What lies outside the matrix becomes zeros.
  template <class In>
  __device__ void fetch(const In* matrix, int top, int rows, int first, int k) {
#pragma unroll
    for (int i = 0; i < kSide * kVectors; i += kThreads) {
      const int row = (i + threadIdx.x) / kVectors;
      const int vector = threadIdx.x % kVectors;
      const bool inside = top + row < rows && first + 8 * vector < k;
      const In* from = inside ? matrix + std::int64_t{top + row} * k + first + 8 * vector : matrix;
      asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(address(row, vector)),
                   "l"(from), "r"(inside ? 16 : 0)
                   : "memory");
    }
  }

  // Four 8x8 matrices. Each lane names one of their rows.
  __device__ void load(std::uint32_t* four, int row, int vector) const {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(four[0]), "=r"(four[1]), "=r"(four[2]), "=r"(four[3])
                 : "r"(address(row, vector))
                 : "memory");
  }
};

struct Sums {
  float at[kWarpSide / 16][kWarpSide / 8][4] = {};

  // The 16 terms from `vector` on.
  template <class In>
  __device__ void add(const Tile& a, const Tile& b, int top, int left, int vector) {
    const int lane = threadIdx.x % kWarpSize;
    std::uint32_t of_b[kWarpSide / 8][2];
#pragma unroll
    for (int j = 0; j < kWarpSide / 8; j += 2)
      b.load(of_b[j], left + 8 * j + lane / 16 * 8 + lane % 8, vector + lane / 8 % 2);
#pragma unroll
    for (int i = 0; i < kWarpSide / 16; ++i) {
      std::uint32_t of_a[4];
      a.load(of_a, top + 16 * i + lane % 16, vector + lane / 16);
#pragma unroll
      for (int j = 0; j < kWarpSide / 8; ++j) add_product<In>(at[i][j], of_a, of_b[j]);
    }
  }
};

template <class In, class Out>
__device__ void multiply_tile(const Operands<In, Out>& p) {
  __shared__ Tile a[kStages];
  __shared__ Tile b[kStages];
  const int2 corner = Order(p.m, p.n).corner(blockIdx.x);
  const int warp = threadIdx.x / kWarpSize;
  const int top = warp / (kSide / kWarpSide) * kWarpSide;
  const int left = warp % (kSide / kWarpSide) * kWarpSide;
  const auto fetch = [&](int step) {
    a[step % kStages].fetch(p.a, corner.y, p.m, step * kDepth, p.k);
    b[step % kStages].fetch(p.b, corner.x, p.n, step * kDepth, p.k);
    asm volatile("cp.async.commit_group;");
  };

  for (int step = 0; step < kStages - 1; ++step) fetch(step);
  Sums sums;
  for (int step = 0; step * kDepth < p.k; ++step) {
    asm volatile("cp.async.wait_group %0;" ::"n"(kStages - 2) : "memory");
    __syncthreads();  // the others' copies have landed too, and the stage before is free to refill
    fetch(step + kStages - 1);
#pragma unroll
    for (int vector = 0; vector < kVectors; vector += 2)
      sums.add<In>(a[step % kStages], b[step % kStages], top, left, vector);
  }
  asm volatile("cp.async.wait_all;" ::: "memory");
#pragma unroll
  for (int i = 0; i < kWarpSide / 16; ++i) {
#pragma unroll
    for (int j = 0; j < kWarpSide / 8; ++j)
      store_fragment(p, corner.y + top + 16 * i, corner.x + left + 8 * j, sums.at[i][j]);
  }
}

template <class In, class Out>
__global__ void __launch_bounds__(kThreads, 2) multiply([[maybe_unused]] Operands<In, Out> p) {
#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 800
  multiply_tile(p);
#endif
}

Launch prepare(const Matrices& p, Bind&) {
  require_mma(multiply<__half, float>);
  return [&p](Stream stream) {
    const int blocks = Order(p.m, p.n).count();
    if (blocks == 0) return;
    p.visit_16_bit<__half, __nv_bfloat16>(
        [&](auto typed) { multiply<<<blocks, kThreads, 0, stream>>>(typed); });
  };
}

const Register variant{{.name = "mma",
                        .idea = "a warp's tensor-core instruction, fed by asynchronous copies",
                        .accuracy = "f32",
                        .tuned = false,
                        .declines = unless_16_bit},
                       prepare};

}  // namespace
}  // namespace assay::gemm::mma
