// Hopper's warpgroup product, fed by bulk tensor copies.
//
// wgmma reads both operands from shared memory and runs behind the threads' backs, so the tensor
// cores never wait for registers. One warp does nothing but ask for tiles, some steps ahead, and
// two warpgroups multiply. Two blocks form a cluster and share each tile of b, which cuts the L2's
// traffic by a third. Blocks stay for tile after tile, so the next loads hide behind each store. It
// loses where c has fewer tiles than the GPU has multiprocessors.
#include <algorithm>
#include <utility>

#include "plans.cuh"
#include "ring.cuh"

namespace assay::gemm::wgmma {
namespace {

using hopper::Barrier;
using hopper::kDepth;
using hopper::kRowBytes;
using hopper::kWarpgroup;

constexpr int kCluster = 2;
constexpr int kBand = 8;
constexpr int kRows = 2 * hopper::kGroupRows;
constexpr int kWarps = 2 * kWarpgroup / kWarpSize;  // that multiply, each 16 rows
constexpr int kThreads = (kWarps + 1) * kWarpSize;
template <int kColumns>
using Order = Tiles<kCluster * kRows, kColumns, kBand>;

template <int kColumns>
struct Shared {
  struct Stage {
    std::byte a[kRows][kRowBytes];
    std::byte b[kColumns][kRowBytes];
  };
  static constexpr int kStages = 192 * 1024 / sizeof(Stage);

  Stage stages[kStages];
  std::byte outgoing[kWarps][2][16][kRowBytes];
  hopper::Barriers barriers;
};

struct Maps {
  CUtensorMap a;
  CUtensorMap b;
  CUtensorMap c;  // only for a 16-bit c with rows of whole vectors
  bool has_c;
};

// Calls visit(top, left) for each of this block's tiles.
template <int kColumns, class Visit>
__device__ void for_each_tile(int m, int n, Visit visit) {
  const Order<kColumns> order(m, n);
  for (int tile = blockIdx.x / kCluster; tile < order.count(); tile += gridDim.x / kCluster) {
    const int2 corner = order.corner(tile);
    const int top = corner.y + static_cast<int>(blockIdx.x) % kCluster * kRows;
    // Where one tile holds all of a, the pair's other block would only load the same ragged one.
    visit(m > kRows ? min(top, hopper::last_start(m, kRows)) : top,
          min(corner.x, hopper::last_start(n, kColumns)));
  }
}

template <int kColumns>
__device__ void load_tiles(Shared<kColumns>& shared, const Maps& maps, int m, int n, int k) {
  const int own =
      blockIdx.x % kCluster * (kColumns / kCluster);  // it loads these rows of b for both
  hopper::Cursor at;
  for_each_tile<kColumns>(m, n, [&](int top, int left) {
    for (int first = 0; first < k; first += kDepth, at.advance(shared.kStages)) {
      auto& stage = shared.stages[at.stage];
      Barrier& filled = shared.barriers.filled[at.stage];
      // A new barrier lets the first round through.
      shared.barriers.emptied[at.stage].await(at.parity ^ 1);
      filled.arrive_expecting(sizeof stage);
      hopper::load_box(shared_address(stage.a), maps.a, first, top, filled);
      hopper::load_box_for((1U << kCluster) - 1, shared_address(stage.b[own]), maps.b, first,
                           left + own, filled);
    }
  });
}

// A warp's 16 rows leave through its two buffers, 64 columns at a time.
template <class Out, int kColumns>
__device__ void store_by_boxes(Shared<kColumns>& shared, const CUtensorMap& map, int top, int left,
                               const float* sums) {
  const int lane = threadIdx.x % kWarpSize;
#pragma unroll
  for (int box = 0; box < ceil_div(kColumns, kDepth); ++box) {
    const int first = std::min(box * kDepth, kColumns - kDepth);  // the last may overlap another
    const std::uint32_t tile = shared_address(shared.outgoing[threadIdx.x / kWarpSize][box % 2]);
    // After an odd number of boxes, the first of the next tile has the same buffer as the last.
    if (lane == 0) box == 0 ? hopper::await_stores<0>() : hopper::await_stores<1>();
    __syncwarp();  // or the lanes would overwrite a buffer that is still being read
#pragma unroll
    for (int vector = 0; vector < kRowBytes / 16; vector += 2) {
      const float* eight = sums + first / 2 + std::ptrdiff_t{4} * vector;
      const std::uint32_t to =
          tile + lane % 16 * kRowBytes + ((vector + lane / 16) ^ lane % 8) * 16;
      hopper::store_matrices<Out>(to, eight);
    }
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
    __syncwarp();  // or the copy would read rows that are not there yet
    if (lane == 0) hopper::store_box(map, left + first, top, tile);
  }
}

template <class In, class Out, int kColumns>
__device__ void multiply_tiles(Shared<kColumns>& shared, const Maps& maps,
                               const Operands<In, Out>& p) {
  const int lane = threadIdx.x % kWarpSize;
  const int row = threadIdx.x / kWarpSize * 16;
  const hopper::Ring ring{shared.kStages, sizeof shared.stages[0],
                          shared_address(shared.stages[0].a[warp_index() / 4 * hopper::kGroupRows]),
                          shared_address(shared.stages[0].b), shared.barriers.filled};
  float sums[kColumns / 2] = {};
  hopper::Cursor at;
  for_each_tile<kColumns>(p.m, p.n, [&](int top, int left) {
    hopper::sum_stages<In, kColumns>(ring, (p.k + kDepth - 1) / kDepth, at, sums, [&](int stage) {
      if (lane < kCluster) shared.barriers.emptied[stage].arrive_in(lane);
    });
    if constexpr (sizeof(Out) == 2) {
      if (maps.has_c) {
        store_by_boxes<Out>(shared, maps.c, top + row, left, sums);
        return;
      }
    }
#pragma unroll
    for (int column = 0; column < kColumns; column += 8)
      store_fragment(p, top + row, left + column, sums + column / 2);
  });
  hopper::await_stores<0>();
}

template <class In, class Out, int kColumns>
__global__ void __cluster_dims__(kCluster, 1, 1) __launch_bounds__(kThreads, 1)
    multiply(const __grid_constant__ Maps maps, Operands<In, Out> p) {
  auto& shared = *reinterpret_cast<Shared<kColumns>*>(hopper::aligned_shared_memory());
  if (threadIdx.x == kWarps * kWarpSize) {
    hopper::prefetch(maps.a);
    hopper::prefetch(maps.b);
    if (maps.has_c) hopper::prefetch(maps.c);
  }
  shared.barriers.set_up(1, kCluster * kWarps);
  hopper::await_cluster();  // or a copy could reach a barrier that the other block has not set up
  if (warp_index() < kWarps) {
    multiply_tiles(shared, maps, p);
  } else if (hopper::is_elected()) {
    load_tiles(shared, maps, p.m, p.n, p.k);
  }
  __syncwarp();
  hopper::sync_cluster();  // or this block could end while the other still arrives at its barriers
}

template <int kColumns, class In, class Out>
Launch prepare_typed(Operands<In, Out> p) {
  constexpr int kSharedBytes = sizeof(Shared<kColumns>) + hopper::kTileAlignment;
  static_assert(kSharedBytes <= hopper::kMostSharedBytes);
  const auto kernel = multiply<In, Out, kColumns>;
  ASSAY_CUDA(
      cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, kSharedBytes));
  const cudaLaunchConfig_t one{
      .gridDim = kCluster, .blockDim = kThreads, .dynamicSmemBytes = kSharedBytes};
  int clusters = 0;
  ASSAY_CUDA(cudaOccupancyMaxActiveClusters(&clusters, kernel, &one));
  const int tiles = Order<kColumns>(p.m, p.n).count();
  // No more blocks than finish in as many rounds: 128 are 1% quicker than 132 at 4096^3.
  const int blocks = kCluster * ceil_div(tiles, ceil_div(tiles, clusters));
  Maps maps{hopper::tensor_map(p.a, p.m, p.k, kRows),
            hopper::tensor_map(p.b, p.n, p.k, kColumns / kCluster)};
  maps.has_c = sizeof(Out) == 2 && p.n % 8 == 0;
  if (maps.has_c) maps.c = hopper::tensor_map(p.c, p.m, p.n, 16);
  return [=](Stream stream) { kernel<<<blocks, kThreads, kSharedBytes, stream>>>(maps, p); };
}

Launch prepare(const Matrices& p, Bind&) { return quickest_launch(p, {Rung::kWgmma}, launch_of); }

const Register variant{{.name = "wgmma",
                        .idea = "warpgroup products fed by bulk tensor copies",
                        .accuracy = "f32",
                        .tuned = false,
                        .declines = unless_16_bit},
                       prepare};

}  // namespace

Launch launch_of(const Matrices& p, const Plan& plan) {
  Launch launch;
  p.visit_16_bit<__half, __nv_bfloat16>([&](auto typed) {
    [&]<std::size_t... kIndex>(std::index_sequence<kIndex...>) {
      ((launch = plan.width == kWidths[kIndex] ? prepare_typed<kWidths[kIndex]>(typed) : launch),
       ...);
    }
    (std::make_index_sequence<kWidths.size()>());
  });
  return launch;
}

}  // namespace assay::gemm::wgmma
