// A split of k through global memory, for a small c with long sums.
//
// split_k's clusters have at most eight blocks, and large ones leave multiprocessors over. Here any
// number of blocks share a tile, and each writes its part of the sums to a workspace, in float32. A
// second kernel adds them up in a fixed order. That leaves the cluster free for two blocks that
// share each tile of b. It loses where k is short, since the parts then cost more than the
// products.
#include <algorithm>

#include "plans.cuh"
#include "ring.cuh"

namespace assay::gemm::long_k {
namespace {

using hopper::Barrier;
using hopper::kDepth;
using hopper::kRowBytes;
using hopper::kWarpgroup;

constexpr int kRows = 2 * hopper::kGroupRows;
constexpr int kThreads = 2 * kWarpgroup;  // that multiply, each for four sums of every 8 columns
constexpr int kWarps = kThreads / kWarpSize;
constexpr int kLoaders = 2;  // warps, one for each operand
constexpr int kMostStages = 6;
constexpr int kStageRoom = hopper::kMostSharedBytes - hopper::kTileAlignment;

// Fewer than would fit. With more, the first ones arrive later, and the last ones all at once.
constexpr int stages_for(int width) { return width == kWidths[0] ? 6 : 5; }

// The grid has the tiles down c along x, those across it along y, and their parts along z.
struct Job {
  CUtensorMap maps[kLoaders];
  int sharers;  // blocks of a cluster
  int stages;
  int steps;  // of all parts together
  int m;
  float4* parts;  // by part, tile, group of 8 columns, and thread
};

template <int kWidth>
__device__ void load_tiles(const Job& job, bool is_b, const hopper::Ring& ring, std::uint32_t place,
                           Barrier* emptied, int first, int steps) {
  const bool is_shared = is_b && job.sharers > 1;
  const int rows = is_b ? kWidth : kRows;
  const int skipped = is_shared ? blockIdx.x % 2 * rows / 2 : 0;  // the other block loads those
  const int row = (is_b ? blockIdx.y : blockIdx.x) * rows + skipped;
  const CUtensorMap& map = job.maps[is_b ? 1 : 0];
  hopper::Cursor at;
#pragma unroll 1
  for (int step = 0; step < steps; ++step, at.advance(ring.stages)) {
    if (step >= ring.stages) emptied[at.stage].await(at.parity ^ 1);
    ring.filled[at.stage].arrive_expecting(rows * kRowBytes);
    hopper::stream_box(is_shared, place + at.stage * ring.stage_bytes + skipped * kRowBytes, map,
                       (first + step) * kDepth, row, ring.filled[at.stage]);
  }
}

template <class In, int kWidth>
__global__ void __launch_bounds__(kThreads + kLoaders * kWarpSize, 1)
    multiply_part(const __grid_constant__ Job job) {
  __shared__ Barrier filled[kMostStages];
  __shared__ Barrier emptied[kMostStages];
  const int warp = warp_index();
  if (warp >= kWarps && hopper::is_elected()) hopper::prefetch(job.maps[warp - kWarps]);
  if (threadIdx.x < job.stages) {
    filled[threadIdx.x].init(kLoaders);
    emptied[threadIdx.x].init(job.sharers * kWarps);
    asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
  }
  // Or a barrier could be used before it is set up.
  job.sharers > 1 ? hopper::await_cluster() : __syncthreads();

  const std::uint32_t a = shared_address(hopper::aligned_shared_memory());
  const hopper::Ring ring{job.stages, (kRows + kWidth) * kRowBytes,
                          a + warp / 4 * hopper::kGroupRows * kRowBytes, a + kRows * kRowBytes,
                          filled};
  const int first = job.steps * blockIdx.z / gridDim.z;
  const int steps = job.steps * (blockIdx.z + 1) / gridDim.z - first;
  if (warp >= kWarps) {
    const bool is_b = warp > kWarps;
    if (hopper::is_elected())
      load_tiles<kWidth>(job, is_b, ring, is_b ? ring.b : a, emptied, first, steps);
    return;
  }

  float sums[kWidth / 2] = {};
  hopper::Cursor at;
  const int lane = threadIdx.x % kWarpSize;
  // A later arrival could find that the other block has ended.
  int refills = lane < job.sharers ? steps - job.stages : 0;
  hopper::sum_stages<In, kWidth>(ring, steps, at, sums, [&](int stage) {
    if (refills-- > 0) emptied[stage].arrive_in(lane);
  });
  // The second kernel may start. It waits for this one's end before it reads.
  asm volatile("griddepcontrol.launch_dependents;");
  if (blockIdx.x * kRows + warp * 16 >= job.m) return;
  const std::int64_t block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  float4* const part = job.parts + block * (kWidth / 8) * kThreads + threadIdx.x;
#pragma unroll
  for (int i = 0; i < kWidth / 2; i += 4)
    part[std::int64_t{i / 4} * kThreads] = {sums[i], sums[i + 1], sums[i + 2], sums[i + 3]};
}

// A block takes 8 columns of a tile, and each thread what the same one of multiply_part wrote. The
// grid has those columns along x, and the tiles along y and z.
template <class In, class Out>
__global__ void __launch_bounds__(kThreads, 4)
    add_parts(Operands<In, Out> p, const float4* parts, int splits) {
  constexpr int kAtOnce = 8;
  const int top = blockIdx.y * kRows + threadIdx.x / kWarpSize * 16;
  const int left = (blockIdx.z * gridDim.x + blockIdx.x) * 8;
  const std::int64_t block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  const std::int64_t pitch = std::int64_t{gridDim.x} * gridDim.y * gridDim.z * kThreads;
  parts += block * kThreads + threadIdx.x;
  asm volatile("griddepcontrol.wait;" ::: "memory");
  if (top >= p.m || left >= p.n) return;

  float4 sum{};
#pragma unroll 1
  for (int first = 0; first < splits; first += kAtOnce) {
    float4 found[kAtOnce] = {};
#pragma unroll
    for (int i = 0; i < kAtOnce; ++i) {
      if (first + i < splits) found[i] = __ldcg(parts + (first + i) * pitch);
    }
#pragma unroll
    for (const float4 x : found) add_to(sum, x);
  }
  store_fragment(p, top, left, &sum.x);
}

template <class In, class Out>
Launch launch_typed(const Operands<In, Out>& p, const Plan& plan, Bind& bind) {
  const Cut cut({p.m, p.n, p.k, p.a, p.b, p.c}, plan);
  const dim3 grid(cut.first, cut.second, plan.splits);
  const int sharers = plan.pairs ? 2 : 1;
  const Job job{
      {hopper::tensor_map(p.a, p.m, p.k, kRows, hopper::Fetch::kRow),
       hopper::tensor_map(p.b, p.n, p.k, plan.width / sharers, hopper::Fetch::kRow)},
      sharers,
      stages_for(plan.width),
      static_cast<int>(ceil_div(p.k, kDepth)),
      p.m,
      bind.scratch<float4>(cut.first * cut.second * plan.splits * kRows * plan.width / 4)};
  const std::size_t shared_bytes =
      hopper::kTileAlignment + std::size_t{1} * job.stages * (kRows + plan.width) * kRowBytes;
  const auto kernel =
      plan.width == kWidths[0] ? multiply_part<In, kWidths[0]> : multiply_part<In, kWidths[1]>;
  ASSAY_CUDA(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, kStageRoom));
  return [=](Stream stream) {
    cudaLaunchAttribute attribute{.id = cudaLaunchAttributeClusterDimension};
    attribute.val.clusterDim = {static_cast<unsigned>(sharers), 1, 1};
    cudaLaunchConfig_t config{.gridDim = grid,
                              .blockDim = kThreads + kLoaders * kWarpSize,
                              .dynamicSmemBytes = shared_bytes,
                              .stream = stream,
                              .attrs = &attribute,
                              .numAttrs = 1};
    ASSAY_CUDA(cudaLaunchKernelEx(&config, kernel, job));

    attribute.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    attribute.val.programmaticStreamSerializationAllowed = 1;
    config.gridDim = dim3(plan.width / 8, grid.x, grid.y);
    config.blockDim = kThreads;
    config.dynamicSmemBytes = 0;
    ASSAY_CUDA(cudaLaunchKernelEx(&config, add_parts<In, Out>, p, job.parts, plan.splits));
  };
}

std::string declines(const Params& params) {
  if (!takes(params.integer("m"), params.integer("n"))) return "c has over 64 tiles of 128 by 128";
  return unless_16_bit(params);
}

Launch prepare(const Matrices& p, Bind& bind) {
  return quickest_launch(p, {Rung::kLongK}, [&](const Matrices&, const Plan& plan) {
    return launch_of(p, plan, bind);
  });
}

const Register variant{{.name = "long_k",
                        .idea = "parts of each sum in a workspace, and a kernel that adds them",
                        .accuracy = "f32",
                        .tuned = false,
                        .declines = declines},
                       prepare};

}  // namespace

Launch launch_of(const Matrices& p, const Plan& plan, Bind& bind) {
  Launch launch;
  p.visit_16_bit<__half, __nv_bfloat16>(
      [&](const auto& typed) { launch = launch_typed(typed, plan, bind); });
  return launch;
}

}  // namespace assay::gemm::long_k
