// With Hopper's warpgroup instruction. The operands are zeros, which draw the least power, so that
// no real product can be faster.
#include "assay/launch.cuh"
#include "assay/tensor_cores.cuh"
#include "device/ceilings.hpp"
#include "device/tensor_ceilings.hpp"

namespace assay {
namespace {

constexpr int kGroups = 2;
constexpr int kRounds = 1024;
constexpr int kUnrolled = 4;

// kDepth tells the type: each takes 32 bytes along k.
template <int kDepth>
__global__ void __launch_bounds__(kGroups* hopper::kWarpgroup, 1) assay_wgmma(float* sink) {
  __shared__ alignas(hopper::kTileAlignment) int zeros[256 * hopper::kRowBytes / 4];
  for (int i = threadIdx.x; i < 256 * hopper::kRowBytes / 4; i += blockDim.x) zeros[i] = 0;
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  __syncthreads();  // or the products would read a tile that is not whole yet
  const std::uint64_t tile = hopper::descriptor(shared_address(zeros));
  float sums[hopper::kSumsPerThread] = {};
#if __CUDACC_VER_MAJOR__ == 12 && __CUDACC_VER_MINOR__ < 8
#pragma unroll 1  // or these toolkits never finish assembling it
#endif
  for (int round = 0; round < kRounds; ++round) {
    hopper::begin_products();
#pragma unroll
    for (int i = 0; i < kUnrolled; ++i) {
      if constexpr (kDepth == 8) ASSAY_WGMMA("k8.f32.tf32.tf32", "", sums, tile, tile, true);
      if constexpr (kDepth == 16) ASSAY_WGMMA("k16.f32.f16.f16", ", 0, 0", sums, tile, tile, true);
      if constexpr (kDepth == 32) ASSAY_WGMMA("k32.f32.e4m3.e4m3", "", sums, tile, tile, true);
    }
    hopper::commit_products();
    hopper::await_products<1>();
  }
  hopper::await_products<0>();
  hopper::settle(sums);
  if (sums[0] != 0) *sink = 1;  // never
}

template <int kDepth>
double flops_per_s(Executor& gpu) {
  const Block sink = gpu.allocate(sizeof(float));
  const int blocks = device_attribute(cudaDevAttrMultiProcessorCount);
  const double seconds = median_time(gpu, 5, false, [&] {
    assay_wgmma<kDepth><<<blocks, kGroups * hopper::kWarpgroup, 0, gpu.stream()>>>(
        reinterpret_cast<float*>(sink.get()));
  });
  return 2.0 * 64 * 256 * kDepth * kUnrolled * kRounds * kGroups * blocks / seconds;
}

}  // namespace

UnitRates measure_wgmma(Executor& gpu) {
  if (!hopper::is_current_gpu()) return {};
  return {{"tf32", flops_per_s<8>(gpu)},
          {"tensor16", flops_per_s<16>(gpu)},
          {"tensor8", flops_per_s<32>(gpu)}};
}

}  // namespace assay
