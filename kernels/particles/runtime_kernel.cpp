#include "runtime_kernel.hpp"

#include <dlfcn.h>
#include <nvrtc.h>

#include <algorithm>
#include <stdexcept>
#include <type_traits>

#include <fmt/format.h>
#include "../vendor_library.hpp"
#include "assay/cuda_check.hpp"
#include "assay/error.hpp"

namespace assay {
namespace {

constexpr VendorLibrary kNvrtc{"NVRTC", "nvrtc", CUDART_VERSION / 1000};

void check_nvrtc(nvrtcResult status, const char* what) {
  if (status == NVRTC_SUCCESS) return;
  throw std::runtime_error(
      fmt::format("{}: {}", what, ASSAY_FROM(kNvrtc, nvrtcGetErrorString)(status)));
}
#define ASSAY_NVRTC(name, ...) check_nvrtc(ASSAY_FROM(kNvrtc, name)(__VA_ARGS__), #name)

struct DestroyProgram {
  void operator()(nvrtcProgram program) const { ASSAY_FROM(kNvrtc, nvrtcDestroyProgram)(&program); }
};

void require_capability(int capability) {
  int count = 0;
  ASSAY_NVRTC(nvrtcGetNumSupportedArchs, &count);
  std::vector<int> known(count);
  ASSAY_NVRTC(nvrtcGetSupportedArchs, known.data());
  if (std::ranges::count(known, capability) > 0) return;
  throw Unsupported(fmt::format("this NVRTC cannot compile for sm_{}", capability));
}

std::string log_of(nvrtcProgram program) {
  std::size_t size = 0;
  ASSAY_NVRTC(nvrtcGetProgramLogSize, program, &size);
  std::vector<char> log(size + 1);
  ASSAY_NVRTC(nvrtcGetProgramLog, program, log.data());
  return log.data();
}

// Null where the runtime lacks it. That may be older than the toolkit, since PyTorch brings its
// own, and linking to these would then keep assay from loading.
template <class Function>
Function* from_runtime(const char* name) {
  static void* const runtime =
      dlopen(fmt::format("libcudart.so.{}", CUDART_VERSION / 1000).c_str(), RTLD_NOW | RTLD_NOLOAD);
  return reinterpret_cast<Function*>(dlsym(runtime, name));
}

using LoadData = cudaError_t(void** library, const void* code, void*, void**, unsigned, void*,
                             void**, unsigned);
using GetKernel = cudaError_t(const void** kernel, void* library, const char* name);
using Unload = cudaError_t(void* library);

}  // namespace

std::string compile_cubin(const std::string& source, std::vector<std::string> options,
                          int capability) {
  require_capability(capability);
  options.push_back(fmt::format("--gpu-architecture=sm_{}", capability));
  std::vector<const char*> words(options.size());
  std::ranges::transform(options, words.begin(), [](const auto& word) { return word.c_str(); });

  nvrtcProgram program = nullptr;
  ASSAY_NVRTC(nvrtcCreateProgram, &program, source.c_str(), "kernel.cu", 0, nullptr, nullptr);
  const std::unique_ptr<std::remove_pointer_t<nvrtcProgram>, DestroyProgram> owner(program);
  const nvrtcResult status = ASSAY_FROM(kNvrtc, nvrtcCompileProgram)(
      program, static_cast<int>(words.size()), words.data());
  if (status != NVRTC_SUCCESS) {
    throw std::runtime_error(
        fmt::format("{}: {}", ASSAY_FROM(kNvrtc, nvrtcGetErrorString)(status), log_of(program)));
  }
  std::size_t size = 0;
  ASSAY_NVRTC(nvrtcGetCUBINSize, program, &size);
  std::string cubin(size, '\0');
  ASSAY_NVRTC(nvrtcGetCUBIN, program, cubin.data());
  return cubin;
}

std::string RuntimeKernel::why_unavailable() {
  if (from_runtime<LoadData>("cudaLibraryLoadData") != nullptr) return "";
  return "loading compiled code through the CUDA runtime needs CUDA 12.8 or later";
}

RuntimeKernel::RuntimeKernel(const std::string& source, const std::vector<std::string>& options,
                             const std::string& name) {
  if (const std::string why = why_unavailable(); !why.empty()) throw Unsupported(why);
  int device = 0;
  int major = 0;
  int minor = 0;
  ASSAY_CUDA(cudaGetDevice(&device));
  ASSAY_CUDA(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, device));
  ASSAY_CUDA(cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, device));
  const std::string cubin = compile_cubin(source, options, 10 * major + minor);

  void* library = nullptr;
  check_cuda(from_runtime<LoadData>("cudaLibraryLoadData")(&library, cubin.data(), nullptr, nullptr,
                                                           0, nullptr, nullptr, 0),
             "cudaLibraryLoadData");
  library_ = {library, [](void* loaded) { from_runtime<Unload>("cudaLibraryUnload")(loaded); }};
  check_cuda(from_runtime<GetKernel>("cudaLibraryGetKernel")(&kernel_, library, name.c_str()),
             "cudaLibraryGetKernel");
}

void RuntimeKernel::enqueue(dim3 grid, dim3 block, Stream stream, void** arguments) const {
  ASSAY_CUDA(cudaLaunchKernel(kernel_, grid, block, arguments, 0, stream));
}

}  // namespace assay
