#include <vector>

#include "assay/cuda_check.hpp"
#include "assay/launch.cuh"
#include "validate/tally_floats.hpp"

namespace assay {
namespace {

constexpr int kThreads = 256;
constexpr unsigned kMostBlocks = 1024;

// Bytes, since Tally has initialisers.
alignas(Tally) __device__ std::byte block_tallies[kMostBlocks * sizeof(Tally)];

__global__ void __launch_bounds__(kThreads)
    assay_tally(Floats floats, const double* output, std::int64_t count) {
  alignas(Tally) __shared__ std::byte storage[kThreads * sizeof(Tally)];
  auto* tallies = reinterpret_cast<Tally*>(storage);
  tallies[threadIdx.x] = floats.tally_range(output, thread_index(), count, thread_count());
  for (unsigned half = kThreads / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) tallies[threadIdx.x].merge(tallies[threadIdx.x + half]);
  }
  if (threadIdx.x == 0) reinterpret_cast<Tally*>(block_tallies)[blockIdx.x] = tallies[0];
}

}  // namespace

Tally tally_on_gpu(const Floats& floats, const double* output, std::int64_t count) {
  const unsigned blocks = std::min(blocks_for(count, kThreads), unsigned{kMostBlocks});
  std::vector<Tally> tallies(blocks);
  assay_tally<<<blocks, kThreads>>>(floats, output, count);
  ASSAY_CUDA(cudaGetLastError());
  ASSAY_CUDA(cudaMemcpyFromSymbol(tallies.data(), block_tallies, blocks * sizeof(Tally)));
  Tally total;
  for (const Tally& one : tallies) total.merge(one);
  return total;
}

}  // namespace assay
