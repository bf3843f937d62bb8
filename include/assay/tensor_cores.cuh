// Products on the tensor cores: a warp's from sm_80 on, and a warpgroup's in code that is compiled
// for sm_90a.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>

#include "assay/cuda_check.hpp"

// sums (16x8) += a * b, with a shape such as "m16n8k16" and types such as "f16.f16".
#define ASSAY_MMA(shape, types, sums, a, b)                                           \
  asm volatile("mma.sync.aligned." shape ".row.col.f32." types                        \
               ".f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" \
               : "+f"((sums)[0]), "+f"((sums)[1]), "+f"((sums)[2]), "+f"((sums)[3])   \
               : "r"((a)[0]), "r"((a)[1]), "r"((a)[2]), "r"((a)[3]), "r"((b)[0]), "r"((b)[1]))

namespace assay {

__device__ inline std::uint32_t shared_address(const void* pointer) {
  return static_cast<std::uint32_t>(__cvta_generic_to_shared(pointer));
}

// The compute capability that the code which would run for `kernel` was written for, such as 80.
template <class Kernel>
int compiled_for(Kernel kernel) {
  cudaFuncAttributes attributes{};
  ASSAY_CUDA(cudaFuncGetAttributes(&attributes, kernel));
  return attributes.ptxVersion;
}

}  // namespace assay

#define ASSAY_8_SUMS(d, i)                                                                      \
  "+f"((d)[i]), "+f"((d)[(i) + 1]), "+f"((d)[(i) + 2]), "+f"((d)[(i) + 3]), "+f"((d)[(i) + 4]), \
      "+f"((d)[(i) + 5]), "+f"((d)[(i) + 6]), "+f"((d)[(i) + 7])
#define ASSAY_32_SUMS(d, i) \
  ASSAY_8_SUMS(d, i), ASSAY_8_SUMS(d, (i) + 8), ASSAY_8_SUMS(d, (i) + 16), ASSAY_8_SUMS(d, (i) + 24)

// Starts sums (64x256) = a * transpose(b), plus sums if `adds`, on two descriptors. `kind` is the
// depth and the types, such as "k16.f32.f16.f16". The 16-bit types also need `flags` ", 0, 0".
#define ASSAY_WGMMA(kind, flags, sums, a, b, adds)                                                 \
  asm volatile(                                                                                    \
      "{ .reg .pred adds; setp.ne.b32 adds, %130, 0;"                                              \
      "wgmma.mma_async.sync.aligned.m64n256" kind                                                  \
      " {"                                                                                         \
      "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, "                     \
      "%16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31, "           \
      "%32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, "           \
      "%48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63, "           \
      "%64, %65, %66, %67, %68, %69, %70, %71, %72, %73, %74, %75, %76, %77, %78, %79, "           \
      "%80, %81, %82, %83, %84, %85, %86, %87, %88, %89, %90, %91, %92, %93, %94, %95, "           \
      "%96, %97, %98, %99, %100, %101, %102, %103, %104, %105, %106, %107, %108, %109, %110, "     \
      "%111, "                                                                                     \
      "%112, %113, %114, %115, %116, %117, %118, %119, %120, %121, %122, %123, %124, %125, %126, " \
      "%127}, "                                                                                    \
      "%128, %129, adds, 1, 1" flags "; }"                                                         \
      : ASSAY_32_SUMS(sums, 0), ASSAY_32_SUMS(sums, 32), ASSAY_32_SUMS(sums, 64),                  \
        ASSAY_32_SUMS(sums, 96)                                                                    \
      : "l"(a), "l"(b), "r"(static_cast<int>(adds)))

namespace assay::hopper {

constexpr int kWarpgroup = 128;
constexpr int kSumsPerThread = 128;
// A tile has rows of this many bytes, swizzled in groups of eight rows, and is aligned to such a
// group.
constexpr int kRowBytes = 128;
constexpr int kTileAlignment = 8 * kRowBytes;

inline bool is_current_gpu() {
  int device = 0;
  int major = 0;
  ASSAY_CUDA(cudaGetDevice(&device));
  ASSAY_CUDA(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, device));
  return major == 9;
}

// Of such a tile, from a shared address. Adding 2 moves it 32 bytes along k.
__device__ inline std::uint64_t descriptor(std::uint32_t tile) {
  return (tile & 0x3FFFFU) >> 4U | 1ULL << 16U | std::uint64_t{kTileAlignment / 16} << 32U |
         1ULL << 62U;
}

__device__ inline void begin_products() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
__device__ inline void commit_products() {
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}
template <int kLeft>
__device__ void await_products() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(kLeft) : "memory");
}

// Keeps the compiler from reading the sums before the wait that precedes this.
template <int kCount = kSumsPerThread>
__device__ void settle(float* sums) {
#pragma unroll
  for (int i = 0; i < kCount; ++i) asm volatile("" : "+f"(sums[i])::"memory");
}

}  // namespace assay::hopper
