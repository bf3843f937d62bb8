#include "device/ceilings.hpp"

#include <omp.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "assay/helpers.hpp"
#include "base/build_info.hpp"
#include "base/stopwatch.hpp"
#include "device/nvtx.hpp"
#include "results/stats.hpp"

namespace assay {
namespace {

constexpr int kSamples = 5;
constexpr std::int64_t kCopyBytes = 256 << 20;

// An unoptimised build is hundreds of times slower, and its ceilings mean little anyway.
int chain_length() { return build_info().optimised ? 400'000 : 400; }

// Enough independent chains to hide the latency of a multiply-add, and few enough for the
// registers: 12 of 16 at 32 bytes each, or 6 at 64.
template <class T>
constexpr int kChains = 384 / sizeof(T);

template <class T>
[[gnu::always_inline]] inline T multiply_add(T factor) {
  std::array<T, kChains<T>> chains{};
  for (int i = 0; i < kChains<T>; ++i) chains[i] = static_cast<T>(i);
  for (int round = chain_length(); round > 0; --round) {
#pragma omp simd
    for (int i = 0; i < kChains<T>; ++i) chains[i] = chains[i] * factor + factor;
  }
  return *std::ranges::max_element(chains);
}

ASSAY_VECTORISED float multiply_add_f32(float factor) { return multiply_add(factor); }
ASSAY_VECTORISED double multiply_add_f64(double factor) { return multiply_add(factor); }

// Whatever else runs on a host only ever adds time.
double least_time(const std::function<void()>& work) {
  double least_s = HUGE_VAL;
  for (int i = 0; i <= kSamples; ++i) {
    const Stopwatch clock;
    work();
    least_s = std::min(least_s, clock.seconds());
  }
  return least_s;
}

ASSAY_VECTORISED void invert(std::uint64_t* words, std::int64_t count) {
  for (std::int64_t i = 0; i < count; ++i) words[i] = ~words[i];
}

// Faster than a copy, which reads its target into the cache before it writes there.
void update_in_place(std::byte* memory, std::int64_t bytes) {
  constexpr std::int64_t kPieceBytes = 1 << 16;
#pragma omp parallel for schedule(static)
  for (std::int64_t at = 0; at < bytes; at += kPieceBytes) {
    invert(reinterpret_cast<std::uint64_t*>(memory + at),
           std::min(kPieceBytes, bytes - at) / std::int64_t{sizeof(std::uint64_t)});
  }
}

template <class T>
double instructions_per_s(T (*chains)(T)) {
  const double seconds = least_time([chains] {
#pragma omp parallel
    {
      volatile T opaque = 0.5;
      opaque = chains(opaque);
    }
  });
  return static_cast<double>(chain_length()) * kChains<T> * omp_get_max_threads() / seconds;
}

}  // namespace

double median_time(Executor& executor, int samples, bool cold, const std::function<void()>& work) {
  constexpr double kGateTimeoutS = 0.1;
  work();
  executor.finish();
  std::vector<double> times;
  for (int i = 0; i < samples; ++i) {
    if (!under_tool()) executor.close_gate(kGateTimeoutS);
    if (cold) executor.flush_cache();
    executor.mark();
    work();
    executor.mark();
    times.push_back(executor.finish().marks_s.back());
  }
  return median(times);
}

Ceilings measure_cpu_ceilings(Executor& host) {
  const auto bytes = std::min(build_info().optimised ? kCopyBytes : kCopyBytes / 32,
                              static_cast<std::int64_t>(host.free_bytes() / 8));
  const Block from = host.allocate(bytes);
  const Block to = host.allocate(bytes);
  host.fill(from.get(), 1, bytes);
  const double copy_s = std::min(least_time([&] { host.copy(to.get(), from.get(), bytes); }),
                                 least_time([&] { update_in_place(from.get(), bytes); }));
  return {.copy_bytes_per_s = 2 * static_cast<double>(bytes) / copy_s,
          .fp32_instructions_per_s = instructions_per_s(multiply_add_f32),
          .fp64_instructions_per_s = instructions_per_s(multiply_add_f64),
          .timer_floor_s = median_time(host, 101, false, [] {}),
          .cache_bytes = static_cast<double>(host.cache_bytes())};
}

#ifndef ASSAY_WITH_CUDA
Ceilings measure_gpu_ceilings(Executor& /*gpu*/) { throw std::logic_error("a build without CUDA"); }
double time_gpu_spin(Executor& /*gpu*/, double /*seconds*/) {
  throw std::logic_error("a build without CUDA");
}
#endif

}  // namespace assay
