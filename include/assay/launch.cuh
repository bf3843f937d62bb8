// What a file of kernels includes: registration, error checks and grid arithmetic.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>

#include "assay/cuda_check.hpp"
#include "assay/error.hpp"
#include "assay/register.hpp"

namespace assay {

constexpr int kWarpSize = 32;
constexpr unsigned kAllLanes = 0xFFFFFFFFU;

__host__ __device__ constexpr std::int64_t ceil_div(std::int64_t a, std::int64_t b) {
  return (a + b - 1) / b;
}

// Enough blocks for `count` items, and at least one, since an empty grid is an error.
constexpr unsigned blocks_for(std::int64_t count, std::int64_t per_block) {
  return count > 0 ? static_cast<unsigned>(ceil_div(count, per_block)) : 1;
}

// In a one-dimensional launch.
__device__ inline std::int64_t thread_index() {
  return std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
}
__device__ inline std::int64_t thread_count() { return std::int64_t{gridDim.x} * blockDim.x; }

inline int device_attribute(cudaDeviceAttr attribute) {
  int device = 0;
  int value = 0;
  ASSAY_CUDA(cudaGetDevice(&device));
  ASSAY_CUDA(cudaDeviceGetAttribute(&value, attribute, device));
  return value;
}

// How many blocks of `kernel` the whole GPU runs at once.
template <class Kernel>
int resident_blocks(Kernel kernel, int threads, std::size_t shared_bytes = 0) {
  int per_sm = 0;
  ASSAY_CUDA(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&per_sm, kernel, threads, shared_bytes));
  return per_sm * device_attribute(cudaDevAttrMultiProcessorCount);
}

}  // namespace assay
