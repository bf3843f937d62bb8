// The GPU's ceilings: a large copy, chains of multiply-adds, and an empty kernel.
#include <algorithm>

#include "assay/launch.cuh"
#include "assay/rng.hpp"
#include "device/ceilings.hpp"
#include "device/clock.cuh"
#include "device/tensor_ceilings.hpp"

namespace assay {
namespace {

constexpr int kThreads = 256;
constexpr int kSamples = 7;
constexpr int kTimerSamples = 101;
// Large enough that the launch and the L2's share are under 1% of the time.
constexpr std::int64_t kCopyBytes = std::int64_t{2} << 30;
constexpr int kChains = 8;
constexpr int kUnrolled = 64;

// Zeros can move faster than real data.
__global__ void assay_randomise(std::uint64_t* words, std::int64_t count) {
  if (const std::int64_t i = thread_index(); i < count) words[i] = Rng(i).next();
}

__global__ void assay_copy(const int4* from, int4* to, std::int64_t count) {
  if (const std::int64_t i = thread_index(); i < count) to[i] = from[i];
}

template <class T>
__global__ void assay_multiply_add(T* sink, T factor, int rounds) {
  T chains[kChains];
  for (int i = 0; i < kChains; ++i) chains[i] = static_cast<T>(threadIdx.x + i);
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (int i = 0; i < kUnrolled * kChains; ++i) {
      chains[i % kChains] = fma(chains[i % kChains], factor, T{1});
    }
  }
  T sum = 0;
  for (const T chain : chains) sum += chain;
  if (sum < 0) *sink = sum;  // never, but it keeps the chains alive
}

__global__ void assay_empty() {}

__global__ void assay_spin(std::uint64_t duration_ns) {
  const std::uint64_t start = device_time_ns();
  while (device_time_ns() - start < duration_ns) {
  }
}

// The faster of the runtime's copy and a kernel's.
double copy_bytes_per_s(Executor& gpu) {
  const std::int64_t count = std::min(kCopyBytes, static_cast<std::int64_t>(gpu.free_bytes() / 4)) /
                             std::int64_t{sizeof(int4)};
  const std::int64_t bytes = count * std::int64_t{sizeof(int4)};
  const Block from = gpu.allocate(bytes);
  const Block to = gpu.allocate(bytes);
  assay_randomise<<<blocks_for(2 * count, kThreads), kThreads, 0, gpu.stream()>>>(
      reinterpret_cast<std::uint64_t*>(from.get()), 2 * count);
  const double runtime_s =
      median_time(gpu, kSamples, true, [&] { gpu.copy(to.get(), from.get(), bytes); });
  const double kernel_s = median_time(gpu, kSamples, true, [&] {
    assay_copy<<<blocks_for(count, kThreads), kThreads, 0, gpu.stream()>>>(
        reinterpret_cast<const int4*>(from.get()), reinterpret_cast<int4*>(to.get()), count);
  });
  return 2 * static_cast<double>(bytes) / std::min(runtime_s, kernel_s);
}

template <class T>
double instructions_per_s(Executor& gpu, int rounds) {
  const Block sink = gpu.allocate(sizeof(T));
  const int blocks = resident_blocks(assay_multiply_add<T>, kThreads);
  const double seconds = median_time(gpu, kSamples, false, [&] {
    assay_multiply_add<T>
        <<<blocks, kThreads, 0, gpu.stream()>>>(reinterpret_cast<T*>(sink.get()), T{0.75}, rounds);
  });
  return static_cast<double>(blocks) * kThreads * rounds * kUnrolled * kChains / seconds;
}

UnitRates tensor_rates(Executor& gpu) {
#ifdef ASSAY_WITH_HOPPER
  if (UnitRates rates = measure_wgmma(gpu); !rates.empty()) return rates;
#endif
  // From Hopper on a warp's instruction is not the fastest, and a ceiling that is too low misleads.
  const int major = device_attribute(cudaDevAttrComputeCapabilityMajor);
  return major >= 9 && major <= 11 ? UnitRates() : measure_mma(gpu);
}

}  // namespace

Ceilings measure_gpu_ceilings(Executor& gpu) {
  return {.copy_bytes_per_s = copy_bytes_per_s(gpu),
          .fp32_instructions_per_s = instructions_per_s<float>(gpu, 512),
          .fp64_instructions_per_s = instructions_per_s<double>(gpu, 128),
          .timer_floor_s = median_time(gpu, kTimerSamples, true,
                                       [&] { assay_empty<<<1, 1, 0, gpu.stream()>>>(); }),
          .cache_bytes = static_cast<double>(gpu.cache_bytes()),
          .unit_flops_per_s = tensor_rates(gpu)};
}

double time_gpu_spin(Executor& gpu, double seconds) {
  return median_time(gpu, kTimerSamples, true, [&] {
    assay_spin<<<1, 1, 0, gpu.stream()>>>(static_cast<std::uint64_t>(seconds * 1e9));
  });
}

}  // namespace assay
