#include "device/gpu_memory.hpp"

#include <algorithm>

#include "assay/cuda_check.hpp"
#include "assay/error.hpp"
#include "base/format.hpp"
#include "base/text.hpp"
#include "device/gpu_kernels.hpp"

namespace assay {
namespace {

// `enqueue` adds to a sum on the GPU.
template <class Enqueue>
std::uint64_t summed(const Enqueue& enqueue) {
  std::uint64_t sum = 0;
  const Block slot = gpu_allocate(sizeof sum);
  gpu_copy(slot.get(), &sum, sizeof sum);
  enqueue(reinterpret_cast<std::uint64_t*>(slot.get()));
  ASSAY_CUDA(cudaGetLastError());
  gpu_copy(&sum, slot.get(), sizeof sum);
  return sum;
}

}  // namespace

double gpu_free_bytes() {
  std::size_t free = 0;
  std::size_t total = 0;
  ASSAY_CUDA(cudaMemGetInfo(&free, &total));
  return static_cast<double>(free);
}

Block gpu_allocate(std::int64_t bytes) {
  void* memory = nullptr;
  const cudaError_t status = cudaMalloc(&memory, std::max<std::int64_t>(bytes, 1));
  if (status == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    throw OutOfMemory(fmt::format("cannot allocate {} of device memory: {} is free",
                                  format_bytes(static_cast<double>(bytes)),
                                  format_bytes(gpu_free_bytes())));
  }
  check_cuda(status, "cudaMalloc");
  return {static_cast<std::byte*>(memory), cudaFree};
}

void gpu_copy(void* target, const void* source, std::int64_t bytes) {
  if (bytes == 0) return;
  ASSAY_CUDA(cudaMemcpy(target, source, bytes, cudaMemcpyDefault));
  ASSAY_CUDA(cudaStreamSynchronize(nullptr));
}

std::uint64_t gpu_digest(Region region) {
  return summed([&](std::uint64_t* sum) { enqueue_digest(region, sum, nullptr); });
}

std::int64_t gpu_count_filled(Region region, int element_bytes, std::uint8_t byte) {
  return static_cast<std::int64_t>(
      summed([&](std::uint64_t* sum) { enqueue_count(region, element_bytes, byte, sum); }));
}

}  // namespace assay
