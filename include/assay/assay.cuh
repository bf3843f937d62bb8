// assay.hpp, with what a file of CUDA kernels needs too: error checks and grid arithmetic.
#pragma once

#if defined(__CUDACC_VER_MAJOR__) && __CUDACC_VER_MAJOR__ == 12 && __CUDACC_VER_MINOR__ == 0
#warning "nvcc 12.0 drops every .field that follows a skipped one. Skip none, or use CUDA 12.1"
#endif

#include "assay/assay.hpp"
#include "assay/launch.cuh"
