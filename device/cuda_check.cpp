#include "assay/cuda_check.hpp"

#include "assay/error.hpp"
#include "base/build_info.hpp"
#include "base/format.hpp"

namespace assay {
namespace {

struct RefusedLaunch : CudaError, ExceedsDevice {
  using CudaError::CudaError;
};

std::string rebuild_advice() {
  if (build_info().is_prebuilt) {
    return fmt::format(
        "the wheel needs compute capability 7.5 or later, and a driver as new as {} and as a "
        "plug-in's nvcc. Otherwise install assay from its sources",
        build_info().cuda_compiler);
  }
  int device = 0;
  cudaDeviceProp properties{};
  if (cudaGetDevice(&device) != cudaSuccess ||
      cudaGetDeviceProperties(&properties, device) != cudaSuccess) {
    return "this build has no code for the GPU. Rebuild with -Dgpu_arch set to its compute "
           "capability";
  }
  return fmt::format(
      "this build has no code for the {0} (compute capability {1}.{2}). Rebuild with: meson "
      "configure build -Dgpu_arch={1}{2} && ninja -C build",
      properties.name, properties.major, properties.minor);
}

}  // namespace

void throw_cuda_error(cudaError_t status, const char* what) {
  cudaGetLastError();  // or the next launch would be blamed for it
  const std::string message =
      fmt::format("{}: {} ({})", what, cudaGetErrorString(status), cudaGetErrorName(status));
  if (status == cudaErrorMemoryAllocation) throw OutOfMemory(message);
  if (status == cudaErrorNoKernelImageForDevice || status == cudaErrorUnsupportedPtxVersion) {
    throw MachineError(rebuild_advice());
  }
  for (const cudaError_t refusal :
       {cudaErrorInvalidConfiguration, cudaErrorInvalidValue, cudaErrorLaunchOutOfResources,
        cudaErrorCooperativeLaunchTooLarge, cudaErrorInvalidClusterSize}) {
    if (status == refusal) throw RefusedLaunch(status, message);
  }
  throw CudaError(status, message);
}

}  // namespace assay
