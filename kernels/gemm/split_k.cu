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
// Beside the barriers, and the room to align the tiles.
constexpr int kStageRoom = hopper::kMostSharedBytes - 2 * hopper::kTileAlignment;

struct Feed {
  CUtensorMap map;
  int rows;        // of a tile
  int offset;      // within a stage
  bool is_on_y;    // whether its tiles lie along the grid's y or z
  bool is_shared;  // each block of a pair loads half of it for both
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
  const int half = feed.is_shared ? blockIdx.y % 2 : 0;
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
    feed.is_shared ? hopper::load_box_for(0b11, to, feed.map, step * kDepth, row, filled)
                   : hopper::load_box(to, feed.map, step * kDepth, row, filled);
  }
}

template <class In, int kWidth>
__global__ void __launch_bounds__(2 * kWarpgroup + kLoaders * kWarpSize, 1)
    multiply(const __grid_constant__ Job job) {
  __shared__ Barrier filled[kMostStages];
  __shared__ Barrier emptied[kMostStages];
  const Plan& plan = job.plan;
  const int warp = warp_index();
  const int warps = plan.groups * kWarpgroup / kWarpSize;  // that multiply
  const int sharers = plan.pairs ? 2 : 1;
  if (warp >= warps && hopper::is_elected()) hopper::prefetch(job.feeds[warp - warps].map);
  if (threadIdx.x < job.stages) {
    filled[threadIdx.x].init(kLoaders);
    emptied[threadIdx.x].init(sharers * warps);
    asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
  }
  // Or a barrier could be used before it is set up.
  plan.pairs ? hopper::await_cluster() : __syncthreads();

  std::byte* const memory = hopper::aligned_shared_memory();
  const std::uint32_t first_stage = shared_address(memory);
  const hopper::Ring ring{
      job.stages, static_cast<std::uint32_t>(job.feeds[1].offset + kWidth * kRowBytes),
      first_stage + warp / 4 * kGroupRows * kRowBytes, first_stage + job.feeds[1].offset, filled};
  const int steps = job.steps + (blockIdx.x < job.longer ? 1 : 0);
  const int2 corner{job.first_row(plan.swaps() ? 0 : 1), job.first_row(plan.swaps() ? 1 : 0)};
  const PartialSums<kWidth> partial(memory, plan.swaps(), plan.groups);
  if (warp < warps) {
    float sums[kWidth / 2] = {};
    hopper::Cursor at;
    const int lane = threadIdx.x % kWarpSize;
    const int sharer = lane + blockIdx.x;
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
  // Or a block could end while its part is being read.
  if (plan.splits > 1) hopper::await_cluster();
}

using Kernel = void (*)(Job);

template <class In, int... kIndex>
Kernel kernel_among(int width, std::integer_sequence<int, kIndex...>) {
  return std::array{multiply<In, 16 * (kIndex + 1)>...}.at(width / 16 - 1);
}

// Ready for all the shared memory that it may be given.
Kernel kernel_of(DType in, int width) {
  constexpr std::make_integer_sequence<int, 16> kAll;
  const Kernel kernel = in == DType::kFloat16 ? kernel_among<__half>(width, kAll)
                                              : kernel_among<__nv_bfloat16>(width, kAll);
  ASSAY_CUDA(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                  kStageRoom + hopper::kTileAlignment));
  return kernel;
}

cudaLaunchAttribute cluster_of(dim3 size) {
  cudaLaunchAttribute attribute{.id = cudaLaunchAttributeClusterDimension};
  attribute.val.clusterDim = {size.x, size.y, size.z};
  return attribute;
}

Launch prepare(const Matrices& p, Bind&) { return quickest_launch(p, {Rung::kSplitK}, launch_of); }

const Register variant{{.name = "split_k",
                        .idea = "tiles that fit the shape, and a cluster that shares each sum",
                        .accuracy = "f32",
                        .tuned = false,
                        .declines = unless_16_bit},
                       prepare};

}  // namespace

int clusters_held(int size) {
  cudaLaunchAttribute cluster = cluster_of(size);
  const cudaLaunchConfig_t one{.gridDim = size,
                               .blockDim = kWarpgroup,
                               .dynamicSmemBytes = kStageRoom,
                               .attrs = &cluster,
                               .numAttrs = 1};
  int clusters = 0;
  ASSAY_CUDA(cudaOccupancyMaxActiveClusters(&clusters, kernel_of(DType::kBFloat16, 16), &one));
  return clusters;
}

Launch launch_of(const Matrices& p, const Plan& plan) {
  const Cut cut(p, plan);
  const int rows = plan.groups * kGroupRows;
  const dim3 grid(plan.splits, cut.first, cut.second);
  const dim3 cluster(plan.splits, plan.pairs ? 2 : 1);
  const auto feed = [&](const void* matrix, int extent, int tile_rows, int offset, bool is_on_y) {
    const bool is_shared = plan.pairs && !is_on_y;
    return Feed{hopper::tensor_map(matrix, extent, p.k, is_shared ? tile_rows / 2 : tile_rows),
                tile_rows, offset, is_on_y, is_shared};
  };
  const int stage_bytes = (rows + plan.width) * kRowBytes;
  const int steps = static_cast<int>(ceil_div(p.k, kDepth));
  const bool is_c_float = p.out_type == DType::kFloat32;
  const Job job{
      {feed(plan.swaps() ? p.b : p.a, cut.tall, rows, 0, cut.is_tall_first),
       feed(plan.swaps() ? p.a : p.b, cut.wide, plan.width, rows * kRowBytes, !cut.is_tall_first)},
      {p.m, p.n, p.k, p.a, p.b, p.c},
      plan,
      std::min(kMostStages, kStageRoom / stage_bytes),
      steps / plan.splits,
      steps % plan.splits,
      is_c_float,
      plan.splits == 1 && !plan.swaps() && !is_c_float && p.n % 8 == 0};
  // The stages always have room for the sums.
  const std::size_t shared_bytes = hopper::kTileAlignment + job.stages * stage_bytes;
  const Kernel kernel = kernel_of(p.in_type, plan.width);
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
