// With a warp's instruction, which is the fastest that GPUs before Hopper have.
#include "assay/launch.cuh"
#include "assay/tensor_cores.cuh"
#include "device/ceilings.hpp"
#include "device/tensor_ceilings.hpp"

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 890 && CUDART_VERSION >= 12040
#define ASSAY_HAS_FP8_MMA
#endif

namespace assay {
namespace {

constexpr int kThreads = 256;
constexpr int kChains = 8;
constexpr int kRounds = 1024;

// kDepth tells the type: each takes 32 bytes along k.
template <int kDepth>
__global__ void assay_mma(float* sink, std::uint32_t zero) {
  [[maybe_unused]] const std::uint32_t operands[] = {zero, zero, zero, zero};
  float sums[kChains][4] = {};  // NOLINT(misc-const-correctness): the instructions write them
  for (int round = 0; round < kRounds; ++round) {
#pragma unroll
    for ([[maybe_unused]] auto& chain : sums) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
      if constexpr (kDepth == 8) ASSAY_MMA("m16n8k8", "tf32.tf32", chain, operands, operands);
      if constexpr (kDepth == 16) ASSAY_MMA("m16n8k16", "f16.f16", chain, operands, operands);
#endif
#ifdef ASSAY_HAS_FP8_MMA
      if constexpr (kDepth == 32) ASSAY_MMA("m16n8k32", "e4m3.e4m3", chain, operands, operands);
#endif
    }
  }
  for (const auto& chain : sums) {
    if (chain[0] + chain[1] + chain[2] + chain[3] != 0) *sink = 1;  // never
  }
}

template <int kDepth>
double flops_per_s(Executor& gpu) {
  const Block sink = gpu.allocate(sizeof(float));
  const int blocks = resident_blocks(assay_mma<kDepth>, kThreads);
  const double seconds = median_time(gpu, 5, false, [&] {
    assay_mma<kDepth>
        <<<blocks, kThreads, 0, gpu.stream()>>>(reinterpret_cast<float*>(sink.get()), 0);
  });
  return 2.0 * 16 * 8 * kDepth * kChains * kRounds * blocks * kThreads / kWarpSize / seconds;
}

}  // namespace

UnitRates measure_mma(Executor& gpu) {
  const int capability = compiled_for(assay_mma<16>);
  if (capability < 80) return {};
  UnitRates rates{{"tf32", flops_per_s<8>(gpu)}, {"tensor16", flops_per_s<16>(gpu)}};
  if (capability >= 89 && CUDART_VERSION >= 12040) rates["tensor8"] = flops_per_s<32>(gpu);
  return rates;
}

}  // namespace assay
