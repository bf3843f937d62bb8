// NVIDIA's libraries are hundreds of megabytes, and may be absent. So each is loaded when a case
// needs it, and only that case is skipped without it.
#pragma once

#include <cuda_runtime_api.h>
#include <dlfcn.h>

#include <string>

#include "assay/error.hpp"

namespace assay {

struct VendorLibrary {
  const char* title;
  const char* name;  // as in libNAME.so, and among the extras of NVIDIA's Python package
  int major;

  // Throws Unsupported, with what to install.
  template <class Function>
  Function* function(const char* symbol) const {
    const std::string file = std::string("lib") + name + ".so." + std::to_string(major);
    void* library = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
    void* found = library != nullptr ? dlsym(library, symbol) : nullptr;
    if (found != nullptr) return reinterpret_cast<Function*>(found);
    throw Unsupported(std::string(title) + " (" + file +
                      ") was not found: pip install 'cuda-toolkit[" + name +
                      "]==" + std::to_string(CUDART_VERSION / 1000) + ".*'");
  }
};

}  // namespace assay

#define ASSAY_FROM(library, name) (library).function<decltype(name)>(#name)
