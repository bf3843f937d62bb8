// NVIDIA's library, as the baseline: in float32, and once more with TF32 allowed.
#include <cublas_v2.h>

#include <algorithm>
#include <stdexcept>

#include <fmt/format.h>
#include "../vendor_library.hpp"
#include "assay/error.hpp"
#include "assay/layouts/gemm.hpp"
#include "assay/register.hpp"

namespace assay::gemm::cublas {
namespace {

constexpr VendorLibrary kCublas{"cuBLAS", "cublas", CUBLAS_VER_MAJOR};

void check(cublasStatus_t status) {
  if (status == CUBLAS_STATUS_ALLOC_FAILED)
    throw OutOfMemory("cuBLAS cannot allocate its workspace");
  if (status != CUBLAS_STATUS_SUCCESS)
    throw std::runtime_error(fmt::format("cuBLAS gave the status {}", static_cast<int>(status)));
}

// One for the process: making it takes longer than most cases do.
cublasHandle_t shared_handle() {
  static auto* const handle = [] {
    cublasHandle_t made = nullptr;
    check(ASSAY_FROM(kCublas, cublasCreate_v2)(&made));
    // Otherwise it may add the parts of a split sum in the 16-bit type.
    check(ASSAY_FROM(kCublas, cublasSetMathMode)(made,
                                                 CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION));
    return made;
  }();
  return handle;
}

cudaDataType cuda_type(DType type) {
  if (type == DType::kFloat32) return CUDA_R_32F;
  return type == DType::kFloat16 ? CUDA_R_16F : CUDA_R_16BF;
}

// The header overloads the name.
using GemmEx = cublasStatus_t(cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int, int,
                              const void*, const void*, cudaDataType, int, const void*,
                              cudaDataType, int, const void*, void*, cudaDataType, int,
                              cublasComputeType_t, cublasGemmAlgo_t);

template <cublasComputeType_t kCompute>
Launch prepare(const Matrices& p, Bind&) {
  return [&p, handle = shared_handle(), set_stream = ASSAY_FROM(kCublas, cublasSetStream_v2),
          multiply = kCublas.function<GemmEx>("cublasGemmEx")](Stream stream) {
    const float one = 1;
    const float zero = 0;
    const cudaDataType in = cuda_type(p.in_type);
    check(set_stream(handle, stream));
    // It counts in Fortran order, where our c is transpose(b) * a.
    check(multiply(handle, CUBLAS_OP_T, CUBLAS_OP_N, p.n, p.m, p.k, &one, p.b, in, std::max(p.k, 1),
                   p.a, in, std::max(p.k, 1), &zero, p.c, cuda_type(p.out_type), std::max(p.n, 1),
                   kCompute, CUBLAS_GEMM_DEFAULT));
  };
}

const Register variants[] = {
    {{.name = "cublas", .idea = "cublasGemmEx, with float32 sums"}, prepare<CUBLAS_COMPUTE_32F>},
    {{.name = "cublas_tf32",
      .idea = "the same, with float32 operands cut to TF32",
      .accuracy = "tf32",
      .declines = unless_float32},
     prepare<CUBLAS_COMPUTE_32F_FAST_TF32>},
};

}  // namespace
}  // namespace assay::gemm::cublas
