// Turns the status of a CUDA call into an exception that names the call.
#pragma once

#include <cuda_runtime_api.h>

#include <stdexcept>
#include <string>

namespace assay {

struct CudaError : std::runtime_error {
  CudaError(cudaError_t error, const std::string& message)
      : std::runtime_error(message), code(error) {}
  cudaError_t code;
};

// Throws OutOfMemory for a failed allocation, MachineError if this build has no code for the GPU,
// and CudaError otherwise.
[[noreturn]] void throw_cuda_error(cudaError_t status, const char* what);

inline void check_cuda(cudaError_t status, const char* what) {
  if (status != cudaSuccess) throw_cuda_error(status, what);
}

}  // namespace assay

// Kernel launches need none: the harness asks for the last error after every launch of a variant.
#define ASSAY_CUDA(call) ::assay::check_cuda((call), #call)
