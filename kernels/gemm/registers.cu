// A tile of sums in each thread's registers.
//
// With 8x8 sums a thread, four 16-byte loads from shared memory feed 64 multiply-adds, so
// arithmetic becomes the limit. More sums would leave room for too few warps to hide each other's
// waits. The next tiles travel from memory through registers while these are used. It loses where c
// has too few tiles to fill the GPU.
#include "tiles.cuh"

namespace assay::gemm::registers {
namespace {

constexpr int kDepth = 8;
// A thread's sums, in squares of 4x4, and a block's warps.
constexpr int kSquaresDown = 2;
constexpr int kSquaresAcross = 2;
constexpr int kWarpsDown = 4;
constexpr int kWarpsAcross = 2;
constexpr int kBlocksPerSm = 2;
// A warp's lanes. Their squares lie side by side, so that its loads meet no bank twice.
constexpr int kLanesDown = 4;
constexpr int kLanesAcross = kWarpSize / kLanesDown;

constexpr int kThreads = kWarpsDown * kWarpsAcross * kWarpSize;
constexpr int kRows = kWarpsDown * kSquaresDown * kLanesDown * 4;
constexpr int kColumns = kWarpsAcross * kSquaresAcross * kLanesAcross * 4;
using Order = Tiles<kRows, kColumns>;

// In shared memory k is the outer axis. The padding spreads the transposing stores over the banks.
template <int kHeight>
using Panel = float[kDepth][kHeight + 4];

// One thread's share of the way from a matrix to its panel. `kWhole`: k is a multiple of kDepth.
template <int kHeight, bool kWhole>
class Courier {
 public:
  // Rows past the end repeat the last one. Their sums are never stored.
  __device__ Courier(const float* matrix, int top, int rows, int k) {
#pragma unroll
    for (int i = 0; i < kVectors; ++i)
      from_[i] = matrix + std::int64_t{min(top + row(i), rows - 1)} * k + term();
  }

  __device__ void fetch(int first, int k) {
#pragma unroll
    for (int i = 0; i < kVectors; ++i) {
      const float* from = from_[i] + first;
      const auto one = [&](int j) { return first + term() + j < k ? from[j] : 0; };
      held_[i] = kWhole ? __ldg(reinterpret_cast<const float4*>(from))
                        : float4{one(0), one(1), one(2), one(3)};
    }
  }

  __device__ void deliver(Panel<kHeight>& panel) const {
#pragma unroll
    for (int i = 0; i < kVectors; ++i) {
      panel[term()][row(i)] = held_[i].x;
      panel[term() + 1][row(i)] = held_[i].y;
      panel[term() + 2][row(i)] = held_[i].z;
      panel[term() + 3][row(i)] = held_[i].w;
    }
  }

 private:
  static constexpr int kPerRow = kDepth / 4;
  static constexpr int kVectors = kHeight * kPerRow / kThreads;
  static_assert(kVectors * kThreads == kHeight * kPerRow);

  __device__ static int row(int i) { return threadIdx.x / kPerRow + i * (kThreads / kPerRow); }
  __device__ static int term() { return threadIdx.x % kPerRow * 4; }

  const float* from_[kVectors];
  float4 held_[kVectors];
};

// One term's values for a thread's rows and columns.
struct Factors {
  alignas(16) float a[4 * kSquaresDown];
  alignas(16) float b[4 * kSquaresAcross];

  __device__ void read(const float* from_a, const float* from_b) {
#pragma unroll
    for (std::ptrdiff_t i = 0; i < kSquaresDown; ++i)
      reinterpret_cast<float4*>(a)[i] = reinterpret_cast<const float4*>(from_a)[i * kLanesDown];
#pragma unroll
    for (std::ptrdiff_t i = 0; i < kSquaresAcross; ++i)
      reinterpret_cast<float4*>(b)[i] = reinterpret_cast<const float4*>(from_b)[i * kLanesAcross];
  }
};

struct Sums {
  alignas(16) float at[4 * kSquaresDown][4 * kSquaresAcross] = {};

  // Back and forth, so that each multiply-add reuses an operand of the one before.
  __device__ void add(const Factors& factors) {
#pragma unroll
    for (int j = 0; j < 4 * kSquaresAcross; ++j) {
#pragma unroll
      for (int step = 0; step < 4 * kSquaresDown; ++step) {
        const int i = j % 2 == 0 ? step : 4 * kSquaresDown - 1 - step;
        at[i][j] += factors.a[i] * factors.b[j];
      }
    }
  }

  __device__ void store(const Operands<float, float>& p, int top, int left) const {
#pragma unroll
    for (int i = 0; i < 4 * kSquaresDown; ++i) {
      const int row = top + i / 4 * 4 * kLanesDown + i % 4;
#pragma unroll
      for (int j = 0; j < 4 * kSquaresAcross; j += 4) {
        const int column = left + j * kLanesAcross;
        if (row >= p.m || column >= p.n) continue;
        store_four(p.c + std::int64_t{row} * p.n + column, &at[i][j], p.n % 4 == 0, p.n - column);
      }
    }
  }

  __device__ static void store_four(float* to, const float* four, bool aligned, int room) {
    if (aligned) {
      // A vector leaves from four registers in a row. Adding zero lets the sums live elsewhere, in
      // the other bank than their factors; two operands from one bank cost a cycle.
      *reinterpret_cast<float4*>(to) = {four[0] + 0.0F, four[1] + 0.0F, four[2] + 0.0F,
                                        four[3] + 0.0F};
      return;
    }
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      if (i < room) to[i] = four[i];
    }
  }
};

template <bool kWhole>
__global__ void __launch_bounds__(kThreads, kBlocksPerSm) multiply(Operands<float, float> p) {
  __shared__ alignas(16) Panel<kRows> a[2];
  __shared__ alignas(16) Panel<kColumns> b[2];
  const int2 corner = Order(p.m, p.n).corner(blockIdx.x);
  const int warp = threadIdx.x / kWarpSize;
  const int lane = threadIdx.x % kWarpSize;
  // Lanes go in pairs down and then across, which halves the distinct addresses of a quarter warp.
  const int lane_row = lane / (2 * kLanesAcross) * 2 + lane % 2;
  const int lane_column = lane / 2 % kLanesAcross;
  const int top = 4 * (warp / kWarpsAcross * kSquaresDown * kLanesDown + lane_row);
  const int left = 4 * (warp % kWarpsAcross * kSquaresAcross * kLanesAcross + lane_column);

  Courier<kRows, kWhole> for_a(p.a, corner.y, p.m, p.k);
  Courier<kColumns, kWhole> for_b(p.b, corner.x, p.n, p.k);
  for_a.fetch(0, p.k);
  for_b.fetch(0, p.k);
  for_a.deliver(a[0]);
  for_b.deliver(b[0]);
  __syncthreads();  // or a thread would read panels that are not whole yet

  Sums sums;
  Factors factors[2];
  factors[0].read(&a[0][0][top], &b[0][0][left]);
  for (int first = 0, now = 0; first < p.k; first += kDepth) {
    // After the last panel it fetches that one again, which is cheaper than a branch.
    const int next = first + kDepth < p.k ? first + kDepth : first;
    for_a.fetch(next, p.k);
    for_b.fetch(next, p.k);
#pragma unroll
    for (int term = 0; term < kDepth; ++term) {
      if (term == kDepth - 1) {
        now ^= 1;
        for_a.deliver(a[now]);
        for_b.deliver(b[now]);
        __syncthreads();  // as above; and every thread has now read the other panels for the last
                          // time
      }
      factors[(term + 1) % 2].read(&a[now][(term + 1) % kDepth][top],
                                   &b[now][(term + 1) % kDepth][left]);
      sums.add(factors[term % 2]);
    }
  }
  sums.store(p, corner.y + top, corner.x + left);
}

void launch(const Matrices& p, Stream stream) {
  const int blocks = Order(p.m, p.n).count();
  const auto kernel = p.k > 0 && p.k % kDepth == 0 ? multiply<true> : multiply<false>;
  if (blocks > 0) kernel<<<blocks, kThreads, 0, stream>>>(p.as<float>());
}

const Register variant{{.name = "registers",
                        .idea = "a tile of sums in each thread's registers",
                        .accuracy = "f32",
                        .tuned = true,
                        .declines = unless_float32},
                       launch};

}  // namespace
}  // namespace assay::gemm::registers
