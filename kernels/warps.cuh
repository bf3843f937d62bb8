// What the kernels of several problems need to know of their warp.
#pragma once

#include "assay/launch.cuh"

namespace assay {

// Through a shuffle, so that the compiler knows that a warp's lanes agree on it, and keeps what
// follows from it in uniform registers. Otherwise a stage of gemm takes 250 ns, however small it
// is.
__device__ inline int warp_index() { return __shfl_sync(kAllLanes, threadIdx.x / kWarpSize, 0); }

}  // namespace assay
