#include "device/nvtx.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <cstdlib>

#ifdef ASSAY_WITH_CUDA
#include <nvtx3/nvToolsExt.h>
#endif

namespace assay {

std::string nvtx_name(std::string_view text) {
  std::string name(text);
  for (char& c : name) {
    // A sign and a point get letters, so that dt=-1, dt=1.5 and dt=1 stay apart.
    if (c == '-') c = 'm';
    if (c == '.') c = 'p';
    if (std::isalnum(static_cast<unsigned char>(c)) == 0) c = '_';
  }
  return name;
}

bool under_tool() {
  constexpr std::array kSigns{"CUDA_INJECTION64_PATH", "NV_COMPUTE_PROFILER_PERFWORKS_DIR",
                              "NV_NSIGHT_INJECTION_PORT_BASE", "NSYS_PROFILING_SESSION_ID",
                              "NV_SANITIZER_INJECTION_PORT_BASE"};
  static const bool attached =
      std::ranges::any_of(kSigns, [](const char* name) { return std::getenv(name) != nullptr; });
  return attached;
}

#ifdef ASSAY_WITH_CUDA

namespace {

nvtxDomainHandle_t domain() {
  static auto* const handle = nvtxDomainCreateA("assay");
  return handle;
}

}  // namespace

void nvtx_push(std::string_view name) {
  nvtxEventAttributes_t event{};
  event.version = NVTX_VERSION;
  event.size = NVTX_EVENT_ATTRIB_STRUCT_SIZE;
  // nsys matches only registered strings.
  event.messageType = NVTX_MESSAGE_TYPE_REGISTERED;
  event.message.registered = nvtxDomainRegisterStringA(domain(), nvtx_name(name).c_str());
  nvtxDomainRangePushEx(domain(), &event);
}

void nvtx_pop() { nvtxDomainRangePop(domain()); }

#else

void nvtx_push(std::string_view /*name*/) {}
void nvtx_pop() {}

#endif

}  // namespace assay
