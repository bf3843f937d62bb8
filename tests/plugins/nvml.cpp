// A stand-in for NVML. Each answer is the number in an environment variable, and a refusal if that
// is not set.
#include <cstdint>
#include <cstdlib>

namespace {

constexpr int kNoPermission = 4;
constexpr int kInsufficientSize = 7;

template <class T>
int answer(const char* variable, T* value, int status_if_any) {
  const char* text = std::getenv(variable);
  if (text == nullptr) return kNoPermission;
  *value = static_cast<T>(std::strtoull(text, nullptr, 0));
  return *value > 0 ? status_if_any : 0;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): they are NVML's names
extern "C" {
int nvmlInit_v2() { return 0; }
int nvmlDeviceGetHandleByUUID(const char* uuid, const void** device) {
  *device = uuid;
  return 0;
}
int nvmlDeviceGetCurrentClocksEventReasons(void*, std::uint64_t* reasons) {
  return answer("NVML_REASONS", reasons, 0);
}
int nvmlDeviceGetComputeRunningProcesses_v3(void*, unsigned* count, void*) {
  return answer("NVML_COMPUTING", count, kInsufficientSize);
}
int nvmlDeviceGetGraphicsRunningProcesses_v3(void*, unsigned* count, void*) {
  return answer("NVML_DRAWING", count, kInsufficientSize);
}
}
// NOLINTEND(readability-identifier-naming)
