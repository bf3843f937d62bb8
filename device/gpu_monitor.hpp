// What the driver says about a GPU's state, through NVML. The library is loaded at run time.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace assay {

class GpuMonitor {
 public:
  // By UUID, because NVML's numbers differ from CUDA's under CUDA_VISIBLE_DEVICES.
  explicit GpuMonitor(const std::string& uuid, const char* library = "libnvidia-ml.so.1");

  bool available() const { return device_ != nullptr; }
  std::string driver_version() const;

  // These are empty where NVML is missing or refuses, as it does under MIG.

  // Its bits for why the clocks are held down now.
  std::optional<std::uint64_t> throttle_reasons() const;
  // Compute and graphics processes on the GPU beside this one, which must have a context.
  std::optional<int> other_processes() const;

  // What cannot be detected, and what shares the GPU.
  std::vector<std::string> warnings() const;

 private:
  void* library_;
  void* device_ = nullptr;
};

// A warning for each reason that slows a kernel; being idle is not one.
std::vector<std::string> throttle_warnings(std::uint64_t reasons);

}  // namespace assay
