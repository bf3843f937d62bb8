// For an a of at most 16 rows: b goes from memory straight into the registers that multiply it.
//
// Each element of b is used once, so shared memory only delays it. There is no tensor map to fetch
// and no barrier to set up, and the first loads leave at once. A sum does not care about the order
// of its terms, so a lane loads 8 neighbours in one vector, although the instruction's layout
// expects them apart: a's are misplaced alike. It loses where b has too few rows to fill the GPU.
#include "direct.hpp"

#include "tiles.cuh"

namespace assay::gemm::direct {
namespace {

constexpr int kRows = 16;
constexpr int kWarps = 8;  // which take turns along k
constexpr int kLoads = 4;  // that a lane has under way for each of its rows
constexpr int kThreads = kWarps * kWarpSize;
constexpr int kLoadTerms = 32;
constexpr int kTurnTerms = kLoads * kLoadTerms;

// Past the L1, which is left to a. The L2 fetches the whole line, since the next load wants the
// rest.
[[maybe_unused]] __device__ uint4 load_once(const void* from) {
  uint4 vector;  // NOLINT(misc-const-correctness): the assembly writes it
  asm volatile("ld.global.nc.L1::no_allocate.L2::128B.v4.u32 {%0, %1, %2, %3}, [%4];"
               : "=r"(vector.x), "=r"(vector.y), "=r"(vector.z), "=r"(vector.w)
               : "l"(from));
  return vector;
}

// A lane's row among 8. Past the matrix it repeats the last, whose sums are not stored.
template <class In>
__device__ const In* own_row(const In* matrix, int top, int rows, int k) {
  return matrix +
         std::int64_t{min(top + static_cast<int>(threadIdx.x % kWarpSize / 4), rows - 1)} * k;
}

template <int kFragments, class In, class Out>
__device__ void sum_share(const Operands<In, Out>& p, int left, float (&sums)[kFragments][4]) {
  const In* const a[] = {own_row(p.a, 0, p.m, p.k), own_row(p.a, 8, p.m, p.k)};
  const In* b[kFragments];
#pragma unroll
  for (int j = 0; j < kFragments; ++j) b[j] = own_row(p.b, left + 8 * j, p.n, p.k);
  const int offset = threadIdx.x % 4 * 8;
#pragma unroll 1
  for (int first = threadIdx.x / kWarpSize * kTurnTerms; first < p.k;
       first += kWarps * kTurnTerms) {
    uint4 of_b[kFragments][kLoads] = {};
    uint4 of_a[kLoads][2] = {};
#pragma unroll
    for (int i = 0; i < kFragments * kLoads; ++i) {
      const int term = first + i % kLoads * kLoadTerms + offset;
      if (term < p.k) of_b[i / kLoads][i % kLoads] = load_once(b[i / kLoads] + term);
    }
#pragma unroll
    for (int i = 0; i < 2 * kLoads; ++i) {
      const int term = first + i / 2 * kLoadTerms + offset;
      if (term < p.k) of_a[i / 2][i % 2] = __ldg(reinterpret_cast<const uint4*>(a[i % 2] + term));
    }
#pragma unroll
    for (int i = 0; i < kFragments * kLoads; ++i) {
      const auto& [upper, lower] = of_a[i % kLoads];
      const uint4& row = of_b[i / kLoads][i % kLoads];
      add_product<In>(sums[i / kLoads], {upper.x, lower.x, upper.y, lower.y}, {row.x, row.y});
      add_product<In>(sums[i / kLoads], {upper.z, lower.z, upper.w, lower.w}, {row.z, row.w});
    }
  }
}

// A block has kFragments times 8 rows of b.
template <int kFragments, class In, class Out>
__device__ void multiply_columns(const Operands<In, Out>& p) {
  __shared__ float4 parts[kWarps][kFragments][kWarpSize];
  const int warp = threadIdx.x / kWarpSize;
  const int lane = threadIdx.x % kWarpSize;
  const int left = blockIdx.x * 8 * kFragments;
  float sums[kFragments][4] = {};
  sum_share(p, left, sums);
#pragma unroll
  for (int j = 0; j < kFragments; ++j)
    parts[warp][j][lane] = {sums[j][0], sums[j][1], sums[j][2], sums[j][3]};
  __syncthreads();  // or a part could be read before it is there
  if (warp >= kFragments) return;
  float4 sum{};
#pragma unroll
  for (const auto& part : parts) add_to(sum, part[warp][lane]);
  store_fragment(p, 0, left + 8 * warp, &sum.x);
}

template <int kFragments, class In, class Out>
__global__ void __launch_bounds__(kThreads, 2) multiply([[maybe_unused]] Operands<In, Out> p) {
#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 800
  multiply_columns<kFragments>(p);
#endif
}

std::string declines(const Params& params) { return unless_few_rows(params, kRows); }

Launch prepare(const Matrices& p, Bind&) { return launch_of(p); }

const Register variant{{.name = "direct",
                        .idea = "b straight from memory into the registers that multiply it",
                        .accuracy = "f32",
                        .tuned = false,
                        .declines = declines},
                       prepare};

}  // namespace

bool suits(const Matrices& p) {
  // Beyond so many terms, idle multiprocessors cost more than setting up a split of k does.
  constexpr double kMostIdleTerms = 5120;
  const double busy_share = p.n / 16.0 / device_attribute(cudaDevAttrMultiProcessorCount);
  // Short sums leave most warps idle, so every further wave is a loss.
  if (2 * p.k < kWarps * kTurnTerms && busy_share > 2) return false;
  return p.m <= kRows && p.k * (1 - busy_share) <= kMostIdleTerms;
}

Launch launch_of(const Matrices& p) {
  require_mma(multiply<2, __half, float>);
  // Wider blocks, where they save a second wave that would be mostly empty.
  const int held = resident_blocks(multiply<2, __half, float>, kThreads);
  const bool is_wide = p.n > 16 * held && p.n <= 24 * held;
  return [&p, is_wide](Stream stream) {
    if (p.m == 0 || p.n == 0) return;
    p.visit_16_bit<__half, __nv_bfloat16>([&](auto typed) {
      if (is_wide) {
        multiply<3><<<blocks_for(p.n, 24), kThreads, 0, stream>>>(typed);
      } else {
        multiply<2><<<blocks_for(p.n, 16), kThreads, 0, stream>>>(typed);
      }
    });
  };
}

}  // namespace assay::gemm::direct
