// A split of k through global memory, for a small c with long sums.
//
// split_k's clusters have at most eight blocks, and large ones leave multiprocessors over. Here any
// number of blocks share a tile, and each writes its part of the sums to a workspace, in float32. A
// second kernel adds them up in a fixed order. That leaves the cluster free for two blocks that
// share the loads of one operand. It loses where k is short, since the parts then cost more than
// the products.
#include <algorithm>
#include <array>

#include "part.cuh"

namespace assay::gemm::long_k {
namespace {

constexpr int kAddingThreads = 128;

// The parts of the sums. A thread that multiplies has four of every 8 columns, and those of a warp
// are a fragment of 16 rows by 8.
struct Workspace {
  // The first part of the fragment whose corner is (16 * down, 8 * across), for this lane.
  __device__ float4* fragment(int down, int across) const {
    return sums + std::int64_t{down * fragments_across + across} * kWarpSize +
           threadIdx.x % kWarpSize;
  }

  float4* sums;
  int fragments_across;
  int part_size;
};

struct Job {
  Parts parts;
  Workspace workspace;
  int m;
};

template <class In, int kWidth>
__global__ void __launch_bounds__(kMostPartThreads, 1)
    multiply_part(const __grid_constant__ Job job) {
  const int down = job.parts.first_row(0) / 16 + threadIdx.x / kWarpSize;
  float4* const own = job.workspace.fragment(down, job.parts.first_row(1) / 8) +
                      std::int64_t{blockIdx.x} * job.workspace.part_size;
  job.parts.sum<In, kWidth>([&](const float* sums) {
    if (16 * down >= job.m) return;
#pragma unroll
    for (int i = 0; i < kWidth / 2; i += 4)
      own[std::int64_t{i / 4} * kWarpSize] = {sums[i], sums[i + 1], sums[i + 2], sums[i + 3]};
  });
}

// A warp takes one fragment. It may start before the first kernel's stores have landed.
template <class In, class Out>
__global__ void __launch_bounds__(kAddingThreads, 8)
    add_parts(Operands<In, Out> p, Workspace workspace, int splits) {
  constexpr int kAtOnce = 8;
  const std::int64_t pitch = workspace.part_size;
  const auto across = static_cast<int>(thread_index() / kWarpSize);
  const float4* part = workspace.fragment(blockIdx.y, across);
  asm volatile("griddepcontrol.wait;" ::: "memory");
  if (8 * across >= p.n) return;

  float4 sum{};
#pragma unroll 1
  for (int left = splits; left > 0; left -= kAtOnce, part += kAtOnce * pitch) {
    float4 found[kAtOnce] = {};
#pragma unroll
    for (int i = 0; i < kAtOnce; ++i) {
      if (i < left) found[i] = __ldcg(part + i * pitch);
    }
#pragma unroll
    for (const float4 x : found) add_to(sum, x);
  }
  store_fragment(p, 16 * blockIdx.y, 8 * across, &sum.x);
}

template <class In, class Out>
Launch launch_typed(const Operands<In, Out>& p, const Plan& plan, Bind& bind) {
  const int down = static_cast<int>(ceil_div(p.m, 16));
  const int across = (hopper::last_start(p.n, plan.width) + plan.width) / 8;
  const int part_size = down * across * kWarpSize;
  const Job job{Parts({p.m, p.n, p.k, p.a, p.b, p.c}, plan),
                {bind.scratch<float4>(std::int64_t{plan.splits} * part_size), across, part_size},
                p.m};
  constexpr std::array<void (*)(Job), kWidths.size()> kKernels{
      multiply_part<In, kWidths[0]>, multiply_part<In, kWidths[1]>, multiply_part<In, kWidths[2]>};
  const auto kernel = kKernels.at(std::ranges::find(kWidths, plan.width) - kWidths.begin());
  allow_all_stages(kernel);
  return [=](Stream stream) {
    job.parts.launch(kernel, job, stream);
    cudaLaunchAttribute early{.id = cudaLaunchAttributeProgrammaticStreamSerialization};
    early.val.programmaticStreamSerializationAllowed = 1;
    const cudaLaunchConfig_t config{
        .gridDim = dim3(blocks_for(ceil_div(p.n, 8) * kWarpSize, kAddingThreads), down),
        .blockDim = kAddingThreads,
        .stream = stream,
        .attrs = &early,
        .numAttrs = 1};
    ASSAY_CUDA(cudaLaunchKernelEx(&config, add_parts<In, Out>, p, job.workspace, plan.splits));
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
