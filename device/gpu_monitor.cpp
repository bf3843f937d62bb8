#include "device/gpu_monitor.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <utility>

namespace assay {
namespace {

constexpr int kSuccess = 0;
constexpr int kInsufficientSize = 7;
constexpr int kMissing = -1;

// nvml.h is not part of every toolkit, so each call's arguments stand for its signature.
template <class... Arguments>
int call_nvml(void* library, const char* name, Arguments... arguments) {
  void* function = library != nullptr ? dlsym(library, name) : nullptr;
  return function != nullptr ? reinterpret_cast<int (*)(Arguments...)>(function)(arguments...)
                             : kMissing;
}

}  // namespace

GpuMonitor::GpuMonitor(const std::string& uuid, const char* library)
    : library_(dlopen(library, RTLD_NOW)) {
  if (call_nvml(library_, "nvmlInit_v2") != kSuccess ||
      call_nvml(library_, "nvmlDeviceGetHandleByUUID", uuid.c_str(), &device_) != kSuccess) {
    device_ = nullptr;
  }
}

std::string GpuMonitor::driver_version() const {
  std::array<char, 96> text{};
  if (available())
    call_nvml(library_, "nvmlSystemGetDriverVersion", text.data(), unsigned{text.size() - 1});
  return text.data();
}

std::optional<std::uint64_t> GpuMonitor::throttle_reasons() const {
  if (!available()) return std::nullopt;
  std::uint64_t reasons = 0;
  int status = call_nvml(library_, "nvmlDeviceGetCurrentClocksEventReasons", device_, &reasons);
  if (status == kMissing)  // it had another name
    status = call_nvml(library_, "nvmlDeviceGetCurrentClocksThrottleReasons", device_, &reasons);
  return status == kSuccess ? std::optional(reasons) : std::nullopt;
}

std::optional<int> GpuMonitor::other_processes() const {
  // Counted, not matched by id: in a container NVML gives the host's process ids.
  const auto count = [this](const char* listing) -> std::optional<int> {
    unsigned found = 0;
    const int status =
        available() ? call_nvml(library_, listing, device_, &found, static_cast<void*>(nullptr))
                    : kMissing;
    if (status != kSuccess && status != kInsufficientSize) return std::nullopt;
    return static_cast<int>(found);
  };
  const auto computing = count("nvmlDeviceGetComputeRunningProcesses_v3");
  const auto drawing = count("nvmlDeviceGetGraphicsRunningProcesses_v3");
  const int others = std::max(computing.value_or(0) - 1, 0) + drawing.value_or(0);
  // A list without this process hides others too.
  if (others == 0 && (computing.value_or(0) == 0 || !drawing)) return std::nullopt;
  return others;
}

std::vector<std::string> GpuMonitor::warnings() const {
  if (!available()) return {"no NVML: throttling and other processes cannot be detected"};
  std::vector<std::string> warnings;
  if (!throttle_reasons()) warnings.emplace_back("NVML does not say whether the GPU is throttled");
  const auto others = other_processes();
  if (!others) warnings.emplace_back("NVML does not say whether other processes share the GPU");
  if (others > 0) warnings.emplace_back("other processes share the GPU");
  return warnings;
}

std::vector<std::string> throttle_warnings(std::uint64_t reasons) {
  constexpr std::array<std::pair<std::uint64_t, const char*>, 6> kCauses{
      {{0x04, "the power cap"},
       {0x20 | 0x40, "temperature"},
       {0x08 | 0x80, "a hardware slowdown"},
       {0x10, "another GPU's clocks"},
       {0x200, "the board's limit"},
       {0x400, "the limit for reliability"}}};
  std::vector<std::string> warnings;
  for (const auto& [bits, cause] : kCauses) {
    if ((reasons & bits) != 0) warnings.push_back(std::string("throttled by ") + cause);
  }
  return warnings;
}

}  // namespace assay
