// Asks the CUDA runtime for its GPUs.
#include "assay/cuda_check.hpp"
#include "base/build_info.hpp"
#include "base/format.hpp"
#include "device/gpus.hpp"

namespace assay {
namespace {

std::string format_version(int version) {
  return fmt::format("{}.{}", version / 1000, version % 1000 / 10);
}

std::string format_uuid(const cudaUUID_t& uuid) {
  std::string text = "GPU";
  for (int i = 0; i < 16; ++i) {
    if (i == 0 || i == 4 || i == 6 || i == 8 || i == 10) text += '-';
    text += fmt::format("{:02x}", static_cast<unsigned char>(uuid.bytes[i]));
  }
  return text;
}

Gpu describe(int index) {
  cudaDeviceProp properties{};
  ASSAY_CUDA(cudaGetDeviceProperties(&properties, index));
  const auto attribute = [index](cudaDeviceAttr which) {
    int value = 0;
    ASSAY_CUDA(cudaDeviceGetAttribute(&value, which, index));
    return value;
  };
  return {.index = index,
          .name = properties.name,
          .uuid = format_uuid(properties.uuid),
          .capability = properties.major * 10 + properties.minor,
          .multiprocessors = properties.multiProcessorCount,
          .memory_bytes = static_cast<double>(properties.totalGlobalMem),
          .clock_hz = attribute(cudaDevAttrClockRate) * 1e3,
          .memory_clock_hz = attribute(cudaDevAttrMemoryClockRate) * 1e3,
          .watchdog = attribute(cudaDevAttrKernelExecTimeout) != 0};
}

}  // namespace

GpuSurvey survey_gpus() {
  int driver = 0;
  ASSAY_CUDA(cudaDriverGetVersion(&driver));
  GpuSurvey survey{.runtime_version = format_version(CUDART_VERSION)};
  if (driver > 0) survey.driver_version = format_version(driver);

  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaSuccess && count > 0) {
    for (int index = 0; index < count; ++index) survey.gpus.push_back(describe(index));
  } else if (driver == 0) {
    survey.why_none = "no NVIDIA driver was found";
    survey.remedy = "install the NVIDIA driver; in a container, pass the GPU in (--gpus all)";
  } else if (status == cudaErrorInsufficientDriver) {
    survey.why_none = fmt::format("the driver runs CUDA up to {}, and this build uses {}",
                                  survey.driver_version, survey.runtime_version);
    survey.remedy = build_info().is_prebuilt
                        ? "update the driver, or install PyTorch for an older CUDA"
                        : "update the driver, or rebuild with an older CUDA Toolkit";
  } else {
    survey.why_none = fmt::format("CUDA found no GPU ({})", cudaGetErrorName(status));
    survey.remedy = "check nvidia-smi and CUDA_VISIBLE_DEVICES";
  }
  cudaGetLastError();
  return survey;
}

}  // namespace assay
