// A tile that fits the shape, and several blocks for it, each with a share of k.
//
// Where c is small, wgmma's tiles leave most multiprocessors idle. Here each block has one tile, of
// any of 32 sizes, and the blocks of a cluster may divide its sums between them. They then add up
// their parts through each other's shared memory, in a fixed order, with no atomics and no second
// kernel. It loses where c is large, since no load hides behind a store.
#include <algorithm>
#include <array>
#include <utility>

#include "partial_sums.cuh"
#include "plans.cuh"

namespace assay::gemm::split_k {
namespace {

using hopper::Barrier;
using hopper::kDepth;
using hopper::kGroupRows;
using hopper::kRowBytes;
using hopper::kWarpgroup;

constexpr int kMostStages = 16;
constexpr int kLoaders = 2;  // warps, one for each operand

// An operand, and the neighbour in the cluster with which a block loads its tile, a half each.
struct Feed {
  CUtensorMap map;
  int rows;       // of a tile
  int offset;     // within a stage
  bool is_on_y;   // whether its tiles lie along the grid's y or z
  int neighbour;  // how many ranks away, or 0
};

// The grid's x has the parts of a tile.
struct Job {
  Feed feeds[kLoaders];  // the tall one first
  Operands<void, void> p;
  Plan plan;
  int stages;
  int steps;   // of a part
  int longer;  // so many parts have one more
  bool is_c_float;
  bool stores_whole_sums;

  __device__ int first_row(int feed) const {
    return (feeds[feed].is_on_y ? blockIdx.y : blockIdx.z) * feeds[feed].rows;
  }
};

__device__ void load_tiles(const Job& job, int operand, std::uint32_t first_stage,
                           const hopper::Ring& ring, Barrier* emptied, int steps) {
  const Feed& feed = job.feeds[operand];
  const int half = feed.neighbour > 0 ? (feed.is_on_y ? blockIdx.z : blockIdx.y) % 2 : 0;
  const unsigned first_rank =
      cooperative_groups::this_cluster().block_rank() - half * feed.neighbour;
  const auto ranks = static_cast<std::uint16_t>((1U | 1U << feed.neighbour) << first_rank);
  const int row = job.first_row(operand) + half * feed.rows / 2;
  const std::uint32_t place = first_stage + feed.offset + half * feed.rows / 2 * kRowBytes;
  const int first = blockIdx.x * job.steps + min(static_cast<int>(blockIdx.x), job.longer);
  hopper::Cursor at;
#pragma unroll 1
  for (int step = first; step < first + steps; ++step, at.advance(ring.stages)) {
    Barrier& filled = ring.filled[at.stage];
    const std::uint32_t to = place + at.stage * ring.stage_bytes;
    if (step - first >= ring.stages) emptied[at.stage].await(at.parity ^ 1);
    filled.arrive_expecting(feed.rows * kRowBytes);
    feed.neighbour > 0 ? hopper::load_box_for(ranks, to, feed.map, step * kDepth, row, filled)
                       : hopper::load_box(to, feed.map, step * kDepth, row, filled);
  }
}

template <class In, int kWidth>
__global__ void __launch_bounds__(2 * kWarpgroup + kLoaders * kWarpSize,
                                  kWidth <= kWidestOfTwoPerSm ? 2 : 1)
    multiply(const __grid_constant__ Job job) {
  __shared__ Barrier filled[kMostStages];
  __shared__ Barrier emptied[kMostStages];
  const Plan& plan = job.plan;
  const int warp = hopper::warp_index();
  const int warps = plan.groups * kWarpgroup / kWarpSize;  // that multiply
  const int sharers = plan.down * plan.across;
  if (warp >= warps && hopper::is_elected()) hopper::prefetch(job.feeds[warp - warps].map);
  if (threadIdx.x < job.stages) {
    filled[threadIdx.x].init(kLoaders);
    emptied[threadIdx.x].init(sharers * warps);
    asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
  }
  // Or a barrier could be used before it is set up.
  sharers > 1 ? hopper::await_cluster() : __syncthreads();

  std::byte* const memory = hopper::aligned_shared_memory();
  const std::uint32_t first_stage = shared_address(memory);
  const hopper::Ring ring{
      job.stages, static_cast<std::uint32_t>(job.feeds[1].offset + kWidth * kRowBytes),
      first_stage + warp / 4 * kGroupRows * kRowBytes, first_stage + job.feeds[1].offset, filled};
  const int steps = job.steps + (blockIdx.x < job.longer ? 1 : 0);
  const int2 corner{job.first_row(plan.swaps() ? 0 : 1), job.first_row(plan.swaps() ? 1 : 0)};
  const PartialSums<kWidth> partial(memory, plan.swaps(), plan.groups);
  if (warp < warps) {
    float sums[kWidth / 2];
    hopper::Cursor at;
    const int lane = threadIdx.x % kWarpSize;
    const int sharer = lane * plan.splits + blockIdx.x;
    // A later arrival could find that the other block has ended.
    int refills = lane < sharers ? steps - job.stages : 0;
    hopper::sum_stages<In, kWidth>(ring, steps, at, sums, [&](int stage) {
      if (refills-- > 0) emptied[stage].arrive_in(sharer);
    });
    // Or the sums would overwrite a stage that the other warps still read.
    asm volatile("bar.sync 1, %0;" ::"r"(warps * kWarpSize) : "memory");
    job.stores_whole_sums ? store_whole_sums<In, kWidth>(job.p, memory, corner, sums)
                          : partial.put(sums);
  } else if (hopper::is_elected()) {
    load_tiles(job, warp - warps, first_stage, ring, emptied, steps);
  }
  if (job.stores_whole_sums) return;
  __syncwarp();
  plan.splits > 1 ? hopper::sync_cluster() : __syncthreads();  // or a part could be read too early
  job.is_c_float ? partial.template add_up<float>(job.p, corner)
                 : partial.template add_up<In>(job.p, corner);
  if (plan.splits > 1)
    hopper::await_cluster();  // or a block could end while its part is being read
}

using Kernel = void (*)(Job);

template <class In>
Kernel kernel_of(int width) {
  return [&]<int... kIndex>(std::integer_sequence<int, kIndex...>) {
    return std::array{multiply<In, 16 * (kIndex + 1)>...}.at(width / 16 - 1);
  }
  (std::make_integer_sequence<int, 16>());
}

// Each block also costs 1 kB, its barriers, and the room to align its tiles.
int room_for_stages(int per_sm) { return (hopper::kMostSharedBytes + 1024) / per_sm - 3 * 1024; }

void allow_all_shared_memory(Kernel kernel) {
  ASSAY_CUDA(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                  room_for_stages(1) + hopper::kTileAlignment));
}

cudaLaunchAttribute cluster_of(dim3 size) {
  cudaLaunchAttribute attribute{.id = cudaLaunchAttributeClusterDimension};
  attribute.val.clusterDim = {size.x, size.y, size.z};
  return attribute;
}

Launch prepare(const Matrices& p, Bind&) { return quickest_launch(p, {Rung::kSplitK}); }

const Register variant{{.name = "split_k",
                        .idea = "tiles that fit the shape, and a cluster that shares each sum",
                        .accuracy = "f32",
                        .tuned = false,
                        .declines = unless_16_bit},
                       prepare};

}  // namespace

int clusters_held(int size, int per_sm) {
  const Kernel kernel = kernel_of<__nv_bfloat16>(16);
  allow_all_shared_memory(kernel);
  cudaLaunchAttribute cluster = cluster_of(size);
  const cudaLaunchConfig_t one{
      .gridDim = size,
      .blockDim = kWarpgroup,
      .dynamicSmemBytes = static_cast<std::size_t>(room_for_stages(per_sm)),
      .attrs = &cluster,
      .numAttrs = 1};
  int clusters = 0;
  ASSAY_CUDA(cudaOccupancyMaxActiveClusters(&clusters, kernel, &one));
  return clusters;
}

Launch launch_of(const Operands<void, void>& p, DType in, DType out, const Plan& plan) {
  const int rows = plan.groups * kGroupRows;
  const int tall = plan.swaps() ? p.n : p.m;
  const int wide = plan.swaps() ? p.m : p.n;
  const unsigned down = ceil_div(tall, std::int64_t{rows} * plan.down) * plan.down;
  const unsigned across = ceil_div(wide, std::int64_t{plan.width} * plan.across) * plan.across;
  // The shorter side runs first, so that the tiles which run together share their inputs.
  const bool is_flat = down <= across;
  const dim3 grid(plan.splits, std::min(down, across), std::max(down, across));
  const dim3 cluster(plan.splits, is_flat ? plan.down : plan.across,
                     is_flat ? plan.across : plan.down);
  const auto feed = [&](const void* matrix, int extent, int tile_rows, int offset, bool is_on_y) {
    const int sharers = is_on_y ? cluster.z : cluster.y;
    const int neighbour = (sharers - 1) * cluster.x * (is_on_y ? cluster.y : 1);
    return Feed{hopper::tensor_map(matrix, extent, p.k, tile_rows / sharers), tile_rows, offset,
                is_on_y, neighbour};
  };
  const int stage_bytes = (rows + plan.width) * kRowBytes;
  const int steps = ceil_div(p.k, kDepth);
  const Job job{{feed(plan.swaps() ? p.b : p.a, tall, rows, 0, is_flat),
                 feed(plan.swaps() ? p.a : p.b, wide, plan.width, rows * kRowBytes, !is_flat)},
                p,
                plan,
                std::min(kMostStages, room_for_stages(plan.per_sm) / stage_bytes),
                steps / plan.splits,
                steps % plan.splits,
                out == DType::kFloat32,
                plan.splits == 1 && !plan.swaps() && out != DType::kFloat32 && p.n % 8 == 0};
  // The stages always have room for the sums.
  const std::size_t shared_bytes = hopper::kTileAlignment + job.stages * stage_bytes;
  const Kernel kernel =
      in == DType::kFloat16 ? kernel_of<__half>(plan.width) : kernel_of<__nv_bfloat16>(plan.width);
  allow_all_shared_memory(kernel);
  return [=](Stream stream) {
    cudaLaunchAttribute size = cluster_of(cluster);
    const cudaLaunchConfig_t config{.gridDim = grid,
                                    .blockDim = plan.groups * kWarpgroup + kLoaders * kWarpSize,
                                    .dynamicSmemBytes = shared_bytes,
                                    .stream = stream,
                                    .attrs = &size,
                                    .numAttrs = 1};
    ASSAY_CUDA(cudaLaunchKernelEx(&config, kernel, job));
  };
}

}  // namespace assay::gemm::split_k
