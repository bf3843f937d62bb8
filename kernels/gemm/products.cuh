// A warpgroup's product of 64 rows by any of several widths, each of which is its own instruction.
#pragma once

#include <cuda_fp16.h>

#include <type_traits>

#include "assay/tensor_cores.cuh"

// The operands that hold the sums.
#define ASSAY_NAMES_16 "%3, %4, %5, %6, %7, %8, %9, %10"
#define ASSAY_NAMES_32 ASSAY_NAMES_16 ", %11, %12, %13, %14, %15, %16, %17, %18"
#define ASSAY_NAMES_48 ASSAY_NAMES_32 ", %19, %20, %21, %22, %23, %24, %25, %26"
#define ASSAY_NAMES_64 ASSAY_NAMES_48 ", %27, %28, %29, %30, %31, %32, %33, %34"
#define ASSAY_NAMES_80 ASSAY_NAMES_64 ", %35, %36, %37, %38, %39, %40, %41, %42"
#define ASSAY_NAMES_96 ASSAY_NAMES_80 ", %43, %44, %45, %46, %47, %48, %49, %50"
#define ASSAY_NAMES_112 ASSAY_NAMES_96 ", %51, %52, %53, %54, %55, %56, %57, %58"
#define ASSAY_NAMES_128 ASSAY_NAMES_112 ", %59, %60, %61, %62, %63, %64, %65, %66"
#define ASSAY_NAMES_144 ASSAY_NAMES_128 ", %67, %68, %69, %70, %71, %72, %73, %74"
#define ASSAY_NAMES_160 ASSAY_NAMES_144 ", %75, %76, %77, %78, %79, %80, %81, %82"
#define ASSAY_NAMES_176 ASSAY_NAMES_160 ", %83, %84, %85, %86, %87, %88, %89, %90"
#define ASSAY_NAMES_192 ASSAY_NAMES_176 ", %91, %92, %93, %94, %95, %96, %97, %98"
#define ASSAY_NAMES_208 ASSAY_NAMES_192 ", %99, %100, %101, %102, %103, %104, %105, %106"
#define ASSAY_NAMES_224 ASSAY_NAMES_208 ", %107, %108, %109, %110, %111, %112, %113, %114"
#define ASSAY_NAMES_240 ASSAY_NAMES_224 ", %115, %116, %117, %118, %119, %120, %121, %122"
// The sums themselves.
#define ASSAY_SUMS_16 ASSAY_8_SUMS(sums, 0)
#define ASSAY_SUMS_32 ASSAY_SUMS_16, ASSAY_8_SUMS(sums, 8)
#define ASSAY_SUMS_48 ASSAY_SUMS_32, ASSAY_8_SUMS(sums, 16)
#define ASSAY_SUMS_64 ASSAY_SUMS_48, ASSAY_8_SUMS(sums, 24)
#define ASSAY_SUMS_80 ASSAY_SUMS_64, ASSAY_8_SUMS(sums, 32)
#define ASSAY_SUMS_96 ASSAY_SUMS_80, ASSAY_8_SUMS(sums, 40)
#define ASSAY_SUMS_112 ASSAY_SUMS_96, ASSAY_8_SUMS(sums, 48)
#define ASSAY_SUMS_128 ASSAY_SUMS_112, ASSAY_8_SUMS(sums, 56)
#define ASSAY_SUMS_144 ASSAY_SUMS_128, ASSAY_8_SUMS(sums, 64)
#define ASSAY_SUMS_160 ASSAY_SUMS_144, ASSAY_8_SUMS(sums, 72)
#define ASSAY_SUMS_176 ASSAY_SUMS_160, ASSAY_8_SUMS(sums, 80)
#define ASSAY_SUMS_192 ASSAY_SUMS_176, ASSAY_8_SUMS(sums, 88)
#define ASSAY_SUMS_208 ASSAY_SUMS_192, ASSAY_8_SUMS(sums, 96)
#define ASSAY_SUMS_224 ASSAY_SUMS_208, ASSAY_8_SUMS(sums, 104)
#define ASSAY_SUMS_240 ASSAY_SUMS_224, ASSAY_8_SUMS(sums, 112)

#define ASSAY_PRODUCT_OF(width, types)                                                       \
  asm volatile(                                                                              \
      "{ .reg .pred adds; setp.ne.b32 adds, %2, 0; wgmma.mma_async.sync.aligned.m64n" #width \
      "k16.f32." types " {" ASSAY_NAMES_##width "}, %0, %1, adds, 1, 1, 0, 0; }"             \
      : "+l"(a), "+l"(b), "+r"(adds), ASSAY_SUMS_##width)
#define ASSAY_WIDTH(width)                                                        \
  if constexpr (kWidth == (width) && kIsHalf) ASSAY_PRODUCT_OF(width, "f16.f16"); \
  if constexpr (kWidth == (width) && !kIsHalf) ASSAY_PRODUCT_OF(width, "bf16.bf16");

namespace assay::hopper {

// Starts sums = a * transpose(b) over 16 terms, plus sums if `adds`. Each thread has kWidth / 2.
template <class In, int kWidth>
__device__ void start_product(float* sums, std::uint64_t a, std::uint64_t b, int adds) {
  static_assert(kWidth % 16 == 0 && kWidth <= 256);
  constexpr bool kIsHalf = std::is_same_v<In, __half>;
  ASSAY_WIDTH(16)
  ASSAY_WIDTH(32)
  ASSAY_WIDTH(48)
  ASSAY_WIDTH(64)
  ASSAY_WIDTH(80)
  ASSAY_WIDTH(96)
  ASSAY_WIDTH(112)
  ASSAY_WIDTH(128)
  ASSAY_WIDTH(144)
  ASSAY_WIDTH(160)
  ASSAY_WIDTH(176)
  ASSAY_WIDTH(192)
  ASSAY_WIDTH(208)
  ASSAY_WIDTH(224)
  ASSAY_WIDTH(240)
  if constexpr (kWidth == 256 && kIsHalf)
    ASSAY_WGMMA("k16.f32.f16.f16", ", 0, 0", sums, a, b, adds);
  if constexpr (kWidth == 256 && !kIsHalf)
    ASSAY_WGMMA("k16.f32.bf16.bf16", ", 0, 0", sums, a, b, adds);
}

}  // namespace assay::hopper
