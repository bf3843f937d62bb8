// Kernels compiled while the program runs, and launched through the CUDA runtime alone.
#pragma once

#include <cuda_runtime_api.h>

#include <memory>
#include <string>
#include <vector>

#include "assay/variant.hpp"

namespace assay {

// Machine code for a compute capability such as 90. Needs no GPU. Throws Unsupported if NVRTC does
// not know that capability, and std::runtime_error with the compiler's log for a bad source.
std::string compile_cubin(const std::string& source, std::vector<std::string> options,
                          int capability);

class RuntimeKernel {
 public:
  // Why the runtime cannot load one; empty if it can.
  static std::string why_unavailable();

  // Compiles `source` for the current device. `name` is that of an extern "C" kernel in it.
  RuntimeKernel(const std::string& source, const std::vector<std::string>& options,
                const std::string& name);

  // The arguments must have the very types of the kernel's parameters.
  template <class... Arguments>
  void launch(dim3 grid, dim3 block, Stream stream, Arguments... arguments) const {
    void* addresses[] = {static_cast<void*>(&arguments)..., nullptr};
    enqueue(grid, block, stream, addresses);
  }

 private:
  void enqueue(dim3 grid, dim3 block, Stream stream, void** arguments) const;

  // Untyped, because older runtimes lack the handles' types.
  std::unique_ptr<void, void (*)(void*)> library_{nullptr, nullptr};
  const void* kernel_ = nullptr;
};

}  // namespace assay
