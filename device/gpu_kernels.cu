#include "device/gpu_kernels.hpp"

#include <algorithm>

#include "assay/launch.cuh"
#include "device/clock.cuh"

namespace assay {
namespace {

constexpr int kThreads = 256;
constexpr int kLineBytes = 128;
constexpr unsigned kMostBlocks = 1024;  // of a kernel that sums

__global__ void assay_gate(volatile GateFlags* flags, std::uint64_t timeout_ns) {
  const std::uint64_t start = device_time_ns();
  while (flags->open == 0) {
    if (device_time_ns() - start > timeout_ns) {
      flags->timed_out = 1;
      return;
    }
  }
}

__global__ void assay_flush(int4* zeros, std::int64_t count) {
  const std::int64_t i = thread_index();
  if (i >= count) return;
  const int4 value = __ldcg(zeros + i);
  // Never true, but the compiler cannot know, so the load stays.
  if ((value.x | value.y | value.z | value.w) != 0) zeros[i] = {};
}

__global__ void assay_bracket() {}

__global__ void assay_demote([[maybe_unused]] Region region) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  if (const std::int64_t at = thread_index() * kLineBytes; at < region.bytes) {
    asm volatile("applypriority.global.L2::evict_normal [%0], 128;" ::"l"(region.data + at));
  }
#endif
}

__device__ void add_to(unsigned long long* sum, unsigned long long own) {
  for (int offset = kWarpSize / 2; offset > 0; offset /= 2)
    own += __shfl_xor_sync(kAllLanes, own, offset);
  if (threadIdx.x % kWarpSize == 0) atomicAdd(sum, own);
}

__global__ void assay_digest(Region region, unsigned long long* sum) {
  // A guard zone starts where its buffer ends, at any address.
  const bool aligned = reinterpret_cast<std::uintptr_t>(region.data) % 8 == 0;
  const std::int64_t whole = aligned ? region.bytes / 8 : 0;
  const auto* words = reinterpret_cast<const std::uint64_t*>(region.data);
  unsigned long long own = 0;
#pragma unroll 4
  for (std::int64_t i = thread_index(); i < whole; i += thread_count())
    own += digest_term(words[i], i);
  for (std::int64_t i = whole + thread_index(); 8 * i < region.bytes; i += thread_count()) {
    std::uint64_t word = 0;
    for (int byte = 0; byte < 8 && 8 * i + byte < region.bytes; ++byte) {
      word |= static_cast<std::uint64_t>(region.data[8 * i + byte]) << 8 * byte;
    }
    own += digest_term(word, i);
  }
  add_to(sum, own);
}

__global__ void assay_count(Region region, int element_bytes, std::byte byte,
                            unsigned long long* sum) {
  unsigned long long own = 0;
  for (std::int64_t at = thread_index() * element_bytes; at < region.bytes;
       at += thread_count() * element_bytes) {
    int same = 0;
    while (same < element_bytes && region.data[at + same] == byte) ++same;
    own += same == element_bytes ? 1 : 0;
  }
  add_to(sum, own);
}

}  // namespace

void enqueue_bracket(Stream stream) { assay_bracket<<<1, 1, 0, stream>>>(); }

void enqueue_demotion(Region region, Stream stream) {
  assay_demote<<<blocks_for(region.bytes, kLineBytes * kThreads), kThreads, 0, stream>>>(region);
}

void enqueue_digest(Region region, std::uint64_t* sum, Stream stream) {
  if (region.bytes == 0) return;
  const unsigned blocks = std::min(blocks_for(region.bytes, 32 * kThreads), kMostBlocks);
  assay_digest<<<blocks, kThreads, 0, stream>>>(region, reinterpret_cast<unsigned long long*>(sum));
}

void enqueue_count(Region region, int element_bytes, std::uint8_t byte, std::uint64_t* sum) {
  assay_count<<<kMostBlocks, kThreads>>>(region, element_bytes, std::byte{byte},
                                         reinterpret_cast<unsigned long long*>(sum));
}

void enqueue_gate(volatile GateFlags* flags, double timeout_s, Stream stream) {
  assay_gate<<<1, 1, 0, stream>>>(flags, static_cast<std::uint64_t>(timeout_s * 1e9));
}

void enqueue_sweep(void* zeros, std::int64_t bytes, Stream stream) {
  const std::int64_t count = bytes / std::int64_t{sizeof(int4)};
  assay_flush<<<blocks_for(count, kThreads), kThreads, 0, stream>>>(static_cast<int4*>(zeros),
                                                                    count);
}

}  // namespace assay
