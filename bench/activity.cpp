#include "bench/activity.hpp"

#ifdef ASSAY_WITH_CUPTI
#include <cupti_activity.h>
#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdlib>
#include <mutex>
#include <utility>

#include "base/format.hpp"
#include "device/nvtx.hpp"

namespace assay {
namespace {

constexpr std::array kKinds{CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY,
                            CUPTI_ACTIVITY_KIND_MEMSET};
constexpr std::size_t kBufferBytes = 4 << 20;

// If PyTorch has brought its own, this finds that one.
void* library() {
  static void* const loaded =
      dlopen(fmt::format("libcupti.so.{}", CUDA_VERSION / 1000).c_str(), RTLD_NOW | RTLD_LOCAL);
  return loaded;
}

#define ASSAY_CUPTI(name) reinterpret_cast<decltype(&(name))>(dlsym(library(), #name))

// CUPTI hands its buffers back on a thread of its own.
struct Collected {
  std::mutex mutex;
  std::vector<ActivityRecord> records;
  bool lost = false;
};

Collected& collected() {
  static auto* const all = new Collected;  // that thread may outlive static objects
  return *all;
}

template <class Record>
ActivityRecord interval_of(const Record& record, std::string name) {
  return {std::move(name), record.start, record.end, record.correlationId, record.streamId};
}

// Later versions of these structs only add members at their ends.
ActivityRecord converted(const CUpti_Activity* activity) {
  if (activity->kind == CUPTI_ACTIVITY_KIND_MEMCPY)
    return interval_of(*reinterpret_cast<const CUpti_ActivityMemcpy5*>(activity), "copy");
  if (activity->kind == CUPTI_ACTIVITY_KIND_MEMSET)
    return interval_of(*reinterpret_cast<const CUpti_ActivityMemset4*>(activity), "memset");
  const auto& kernel = *reinterpret_cast<const CUpti_ActivityKernel9*>(activity);
  ActivityRecord record = interval_of(kernel, kernel.name != nullptr ? kernel.name : "kernel");
  record.grid = fmt::format("{}x{}x{}", +kernel.gridX, +kernel.gridY, +kernel.gridZ);
  record.block = fmt::format("{}x{}x{}", +kernel.blockX, +kernel.blockY, +kernel.blockZ);
  record.registers = kernel.registersPerThread;
  record.shared_bytes = kernel.staticSharedMemory + kernel.dynamicSharedMemory;
  return record;
}

void CUPTIAPI give_buffer(std::uint8_t** buffer, std::size_t* bytes, std::size_t* most_records) {
  *buffer = static_cast<std::uint8_t*>(std::calloc(kBufferBytes, 1));
  *bytes = *buffer != nullptr ? kBufferBytes : 0;
  *most_records = 0;
}

void CUPTIAPI take_buffer(CUcontext context, std::uint32_t stream, std::uint8_t* buffer,
                          std::size_t /*bytes*/, std::size_t used_bytes) {
  const std::scoped_lock lock(collected().mutex);
  const auto next = ASSAY_CUPTI(cuptiActivityGetNextRecord);
  for (CUpti_Activity* activity = nullptr; next(buffer, used_bytes, &activity) == CUPTI_SUCCESS;) {
    if (std::ranges::count(kKinds, activity->kind) == 0) continue;
    collected().lost |= collected().records.emplace_back(converted(activity)).end_ns == 0;
  }
  std::size_t dropped = 0;
  ASSAY_CUPTI(cuptiActivityGetNumDroppedRecords)(context, stream, &dropped);
  collected().lost |= dropped > 0;
  std::free(buffer);
}

std::uint64_t CUPTIAPI now_ns() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

// torch.profiler leaves a clock of its own behind, which counts the CPU's ticks. And CUPTI keeps
// some memory for good each time that it is given one.
bool take_our_clock() {
  const std::uint64_t before = now_ns();
  std::uint64_t told = 0;
  const bool has_it =
      ASSAY_CUPTI(cuptiGetTimestamp)(&told) == CUPTI_SUCCESS && before <= told && told <= now_ns();
  return has_it || ASSAY_CUPTI(cuptiActivityRegisterTimestampCallback)(now_ns) == CUPTI_SUCCESS;
}

class Recording {
 public:
  Recording() {
    started_ = take_our_clock() && ASSAY_CUPTI(cuptiActivityRegisterCallbacks)(
                                       give_buffer, take_buffer) == CUPTI_SUCCESS;
    for (const CUpti_ActivityKind kind : kKinds)
      started_ = started_ && ASSAY_CUPTI(cuptiActivityEnable)(kind) == CUPTI_SUCCESS;
  }
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;
  ~Recording() {
    for (const CUpti_ActivityKind kind : kKinds) ASSAY_CUPTI(cuptiActivityDisable)(kind);
    ASSAY_CUPTI(cuptiActivityFlushAll)(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  }
  bool started() const { return started_; }

 private:
  bool started_;
};

}  // namespace

const std::string& why_no_activity() {
  static const std::string reason = []() -> std::string {
    if (under_tool()) return "another profiler is attached";
    if (library() != nullptr) return "";
    return fmt::format("CUPTI was not found: pip install 'cuda-toolkit[cupti]=={}.*'",
                       CUDA_VERSION / 1000);
  }();
  return reason;
}

std::vector<ActivityRecord> record_activity(const std::function<void()>& run) {
  {
    const std::scoped_lock lock(collected().mutex);
    collected().records.clear();
    collected().lost = false;
  }
  if (const Recording recording; recording.started()) run();
  const std::scoped_lock lock(collected().mutex);
  return collected().lost ? std::vector<ActivityRecord>() : std::exchange(collected().records, {});
}

}  // namespace assay
#else
namespace assay {

const std::string& why_no_activity() {
  static const std::string reason = "assay was built without CUPTI's headers";
  return reason;
}

std::vector<ActivityRecord> record_activity(const std::function<void()>& /*run*/) { return {}; }

}  // namespace assay
#endif
