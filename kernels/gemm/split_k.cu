// A tile that fits the shape, and several blocks for it, each with a share of k.
//
// Where c is small, wgmma's tiles leave most multiprocessors idle. Here each block has one tile, of
// any of 32 sizes, and the blocks of a cluster may divide its sums between them. They then add up
// their parts through each other's shared memory, in a fixed order, with no atomics and no second
// kernel. It loses where c is large, since no load hides behind a store.
#include <array>
#include <utility>

#include "part.cuh"
#include "partial_sums.cuh"

namespace assay::gemm::split_k {
namespace {

using hopper::kWarpgroup;

struct Job {
  Parts parts;
  Operands<void, void> p;
  Plan plan;
  bool is_c_float;
  bool stores_whole_sums;
};

// __syncthreads() among the block's first threads.
__device__ void sync_first(unsigned threads) {
  asm volatile("bar.sync 1, %0;" ::"r"(threads) : "memory");
}

template <class In, int kWidth>
__global__ void __launch_bounds__(kMostPartThreads, 1) multiply(const __grid_constant__ Job job) {
  const Plan& plan = job.plan;
  const int tall = job.parts.first_row(0);
  const int wide = job.parts.first_row(1);
  const int2 corner = plan.swaps() ? int2{tall, wide} : int2{wide, tall};
  std::byte* const memory = hopper::aligned_shared_memory();
  const PartialSums<kWidth> partial(memory, plan.swaps(), plan.groups);
  const unsigned multiplying = plan.groups * kWarpgroup;
  job.parts.sum<In, kWidth>([&](const float* sums) {
    sync_first(multiplying);  // or the sums would overwrite a stage that other warps still read
    job.stores_whole_sums ? store_whole_sums<In, kWidth>(job.p, memory, corner, sums)
                          : partial.put(sums);
  });
  // The loaders help only in a cluster. If they waited at a barrier of the block while the others
  // pass the one above, racecheck would take them to have gone on, and report races.
  const unsigned adding = plan.splits > 1 ? blockDim.x : multiplying;
  if (job.stores_whole_sums || threadIdx.x >= adding) return;
  __syncwarp();
  plan.splits > 1 ? hopper::sync_cluster() : sync_first(adding);  // or a part is read too early
  job.is_c_float ? partial.template add_up<float>(job.p, corner, adding)
                 : partial.template add_up<In>(job.p, corner, adding);
  // Or a block could end while its part is being read.
  if (plan.splits > 1) hopper::await_cluster();
}

using Kernel = void (*)(Job);

template <class In, int... kIndex>
Kernel kernel_among(int width, std::integer_sequence<int, kIndex...>) {
  return std::array{multiply<In, 16 * (kIndex + 1)>...}.at(width / 16 - 1);
}

Kernel kernel_of(DType in, int width) {
  constexpr std::make_integer_sequence<int, 16> kAll;
  const Kernel kernel = in == DType::kFloat16 ? kernel_among<__half>(width, kAll)
                                              : kernel_among<__nv_bfloat16>(width, kAll);
  allow_all_stages(kernel);
  return kernel;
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
  const bool is_c_float = p.out_type == DType::kFloat32;
  const Job job{Parts(p, plan), p, plan, is_c_float,
                plan.splits == 1 && !plan.swaps() && !is_c_float && p.n % 8 == 0};
  return [job, kernel = kernel_of(p.in_type, plan.width)](Stream stream) {
    job.parts.launch(kernel, job, stream);
  };
}

}  // namespace assay::gemm::split_k
