// Hopper's warpgroup product, fed by bulk tensor copies.
//
// wgmma reads both operands from shared memory and runs behind the threads' backs, so the tensor
// cores never wait for registers. One warp does nothing but ask for tiles, four steps ahead, and
// two warpgroups multiply. Two blocks form a cluster and share each tile of b, which cuts the L2's
// traffic by a third. Blocks stay for tile after tile, so the next loads hide behind each store. It
// loses where c has fewer tiles than the GPU has multiprocessors.
#include <algorithm>

#include "bulk_copies.cuh"
#include "tiles.cuh"

namespace assay::gemm::wgmma {
namespace {

using hopper::Barrier;
using hopper::kRowBytes;
using hopper::kWarpgroup;

constexpr int kCluster = 2;
constexpr int kStages = 4;
constexpr int kBand = 8;
constexpr int kRows = 128;
constexpr int kColumns = 256;
constexpr int kDepth = kRowBytes / 2;
constexpr int kWarps = 2 * kWarpgroup / kWarpSize;  // that multiply, each 16 rows
constexpr int kThreads = (kWarps + 1) * kWarpSize;
constexpr int kOwnColumns = kColumns / kCluster;  // of b, that a block loads for the cluster
using Order = Tiles<kCluster * kRows, kColumns, kBand>;

struct Stage {
  std::byte a[kRows][kRowBytes];
  std::byte b[kColumns][kRowBytes];
};

struct Shared {
  Stage stages[kStages];
  std::byte outgoing[kWarps][2][16][kRowBytes];
  Barrier filled[kStages];
  Barrier emptied[kStages];  // by every warp of the cluster, since tiles of b go to all
};
constexpr int kSharedBytes = sizeof(Shared) + hopper::kTileAlignment;

struct Maps {
  CUtensorMap a;
  CUtensorMap b;
  CUtensorMap c;  // only for a 16-bit c with rows of whole vectors
  bool has_c;
};

// A place in the ring of stages.
struct Cursor {
  int stage = 0;
  int parity = 0;

  __device__ void advance() {
    stage = stage + 1 == kStages ? 0 : stage + 1;
    parity ^= stage == 0 ? 1 : 0;
  }
};

// Calls visit(top, left) for each of this block's tiles.
template <class Visit>
__device__ void for_each_tile(int m, int n, Visit visit) {
  const Order order(m, n);
  for (int tile = blockIdx.x / kCluster; tile < order.count(); tile += gridDim.x / kCluster) {
    const int2 corner = order.corner(tile);
    visit(corner.y + static_cast<int>(blockIdx.x) % kCluster * kRows, corner.x);
  }
}

__device__ void load_tiles(Shared& shared, const Maps& maps, int m, int n, int k) {
  const int own = blockIdx.x % kCluster * kOwnColumns;
  Cursor at;
  for_each_tile(m, n, [&](int top, int left) {
    for (int first = 0; first < k; first += kDepth, at.advance()) {
      Stage& stage = shared.stages[at.stage];
      Barrier& filled = shared.filled[at.stage];
      shared.emptied[at.stage].await(at.parity ^ 1);  // a new barrier lets the first round through
      filled.arrive_expecting(sizeof stage);
      hopper::load_box(shared_address(stage.a), maps.a, first, top, filled);
      hopper::load_box_for((1U << kCluster) - 1, shared_address(stage.b[own]), maps.b, first,
                           left + own, filled);
    }
  });
}

template <class In>
__device__ void sum_tile(Shared& shared, int k, Cursor& at, float* sums) {
  const int lane = threadIdx.x % kWarpSize;
  const auto release = [&](int stage) {
    if (lane < kCluster) shared.emptied[stage].arrive_in(lane);
  };
  int previous = 0;
  for (int first = 0; first < k; first += kDepth, at.advance()) {
    const Stage& stage = shared.stages[at.stage];
    const unsigned own_rows = threadIdx.x / kWarpgroup * (kRows / 2);
    const std::uint64_t a = hopper::descriptor(shared_address(stage.a[own_rows]));
    const std::uint64_t b = hopper::descriptor(shared_address(stage.b));
    shared.filled[at.stage].await(at.parity);
    hopper::begin_products();
#pragma unroll
    for (int step = 0; step < kDepth / 8; step += 2) {
      // NOLINTNEXTLINE(bugprone-branch-clone): the assembly differs
      if constexpr (std::is_same_v<In, __half>) {
        ASSAY_WGMMA("k16.f32.f16.f16", ", 0, 0", sums, a + step, b + step, first + step > 0);
      } else {
        ASSAY_WGMMA("k16.f32.bf16.bf16", ", 0, 0", sums, a + step, b + step, first + step > 0);
      }
    }
    hopper::commit_products();
    hopper::await_products<1>();  // the step before has read its stage
    if (first > 0) release(previous);
    previous = at.stage;
  }
  hopper::await_products<0>();
  hopper::settle(sums);
  release(previous);
}

// A warp's 16 rows leave through its two buffers, 64 columns at a time.
template <class Out>
__device__ void store_by_boxes(Shared& shared, const CUtensorMap& map, int top, int left,
                               const float* sums) {
  const int lane = threadIdx.x % kWarpSize;
#pragma unroll
  for (int box = 0; box < kColumns / kDepth; ++box) {
    const std::uint32_t tile = shared_address(shared.outgoing[threadIdx.x / kWarpSize][box % 2]);
    if (lane == 0) hopper::await_stores<1>();
    __syncwarp();  // or the lanes would overwrite a buffer that is still being read
#pragma unroll
    for (int vector = 0; vector < kRowBytes / 16; vector += 2) {
      const float* eight = sums + std::ptrdiff_t{4} * (box * kRowBytes / 16 + vector);
      const std::uint32_t to =
          tile + lane % 16 * kRowBytes + ((vector + lane / 16) ^ lane % 8) * 16;
      asm volatile(
          "stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(to),
          "r"(packed_pair<Out>(eight[0], eight[1])), "r"(packed_pair<Out>(eight[2], eight[3])),
          "r"(packed_pair<Out>(eight[4], eight[5])), "r"(packed_pair<Out>(eight[6], eight[7]))
          : "memory");
    }
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
    __syncwarp();  // or the copy would read rows that are not there yet
    if (lane == 0) hopper::store_box(map, left + box * kDepth, top, tile);
  }
}

template <class In, class Out>
__device__ void multiply_tiles(Shared& shared, const Maps& maps, const Operands<In, Out>& p) {
  const int row = threadIdx.x / kWarpSize * 16;
  float sums[hopper::kSumsPerThread];
  Cursor at;
  for_each_tile(p.m, p.n, [&](int top, int left) {
    sum_tile<In>(shared, p.k, at, sums);
    if constexpr (sizeof(Out) == 2) {
      if (maps.has_c) {
        store_by_boxes<Out>(shared, maps.c, top + row, left, sums);
        return;
      }
    }
#pragma unroll
    for (int j = 0; j < kColumns / 8; ++j)
      store_fragment(p, top + row, left + 8 * j, sums + std::ptrdiff_t{4} * j);
  });
  hopper::await_stores<0>();
}

template <class In, class Out>
__global__ void __cluster_dims__(kCluster, 1, 1) __launch_bounds__(kThreads, 1)
    multiply(const __grid_constant__ Maps maps, Operands<In, Out> p) {
  extern __shared__ std::byte space[];
  Shared& shared =
      *reinterpret_cast<Shared*>(space + (0U - shared_address(space)) % hopper::kTileAlignment);
  if (threadIdx.x < kStages) {
    shared.filled[threadIdx.x].init(1);
    shared.emptied[threadIdx.x].init(kCluster * kWarps);
    asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
  }
  hopper::sync_cluster();  // or a copy could reach a barrier that the other block has not set up
  if (threadIdx.x < kWarps * kWarpSize) {
    multiply_tiles(shared, maps, p);
  } else if (threadIdx.x == kWarps * kWarpSize) {
    load_tiles(shared, maps, p.m, p.n, p.k);
  }
  __syncwarp();
  hopper::sync_cluster();  // or this block could end while the other still arrives at its barriers
}

template <class In, class Out>
Launch prepare_typed(Operands<In, Out> p) {
  const auto kernel = multiply<In, Out>;
  ASSAY_CUDA(
      cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, kSharedBytes));
  const cudaLaunchConfig_t one{
      .gridDim = kCluster, .blockDim = kThreads, .dynamicSmemBytes = kSharedBytes};
  int clusters = 0;
  ASSAY_CUDA(cudaOccupancyMaxActiveClusters(&clusters, kernel, &one));
  const int blocks = kCluster * std::min(clusters, Order(p.m, p.n).count());
  Maps maps{hopper::tensor_map(p.a, p.m, p.k, kRows),
            hopper::tensor_map(p.b, p.n, p.k, kOwnColumns)};
  maps.has_c = sizeof(Out) == 2 && p.n % 8 == 0;
  if (maps.has_c) maps.c = hopper::tensor_map(p.c, p.m, p.n, 16);
  return [=](Stream stream) { kernel<<<blocks, kThreads, kSharedBytes, stream>>>(maps, p); };
}

Launch prepare(const Matrices& p, Bind&) {
  if (!hopper::is_current_gpu()) throw Unsupported("it needs a Hopper GPU");
  Launch launch = [](Stream) {};
  if (p.m > 0 && p.n > 0)
    p.visit_16_bit<__half, __nv_bfloat16>([&](auto typed) { launch = prepare_typed(typed); });
  return launch;
}

const Register variant{{.name = "wgmma",
                        .idea = "warpgroup products fed by bulk tensor copies",
                        .accuracy = "f32",
                        .tuned = true,
                        .declines = unless_16_bit},
                       prepare};

}  // namespace
}  // namespace assay::gemm::wgmma
