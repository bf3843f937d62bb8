// One GPU as an Executor.
#include <dlfcn.h>

#include <type_traits>
#include <utility>

#include "assay/cuda_check.hpp"
#include "assay/error.hpp"
#include "base/format.hpp"
#include "base/host_memory.hpp"
#include "device/executor.hpp"
#include "device/gpu_island.hpp"
#include "device/gpu_kernels.hpp"
#include "device/gpu_memory.hpp"
#include "device/gpu_tenancy.hpp"

namespace assay {
namespace {

// The L2's replacement is not strictly least-recently-used, so one cache's worth leaves survivors.
constexpr int kFlushCaches = 3;
constexpr int kDigestSlots = 256;
constexpr std::int64_t kChunkBytes = 64 << 20;

// A plug-in from another release's nvcc brings that one's runtime, which keeps its own last error.
cudaError_t take_last_error() {
  static const auto other = [] {
    const char* name = CUDART_VERSION / 1000 == 12 ? "libcudart.so.13" : "libcudart.so.12";
    void* runtime = dlopen(name, RTLD_NOW | RTLD_NOLOAD);
    return reinterpret_cast<decltype(&cudaGetLastError)>(
        runtime != nullptr ? dlsym(runtime, "cudaGetLastError") : nullptr);
  }();
  const cudaError_t theirs = other != nullptr ? other() : cudaSuccess;
  const cudaError_t ours = cudaGetLastError();
  // A runtime that is too new for the driver says so for ever, even if nothing uses it.
  return ours != cudaSuccess || theirs == cudaErrorInsufficientDriver ? ours : theirs;
}

template <auto Destroy>
struct Destroyer {
  template <class T>
  void operator()(T* handle) const {
    Destroy(handle);
  }
};

class GpuExecutor final : public Executor {
 public:
  explicit GpuExecutor(int index) : premises_(index) {
    void* flags = nullptr;
    ASSAY_CUDA(cudaHostAlloc(&flags, sizeof(GateFlags), cudaHostAllocMapped));
    gate_memory_.reset(flags);
    ASSAY_CUDA(cudaDeviceGetAttribute(&l2_bytes_, cudaDevAttrL2CacheSize, index));
    slots_ = allocate(kDigestSlots * sizeof(std::uint64_t));
    fill(slots(), 0, sizeof(std::uint64_t));
    sweep_ = allocate(kFlushCaches * cache_bytes());
    fill(sweep_.get(), 0, kFlushCaches * cache_bytes());
    // Loading a kernel waits for the device, so it must not first happen behind a gate.
    flush_cache();
    touch({sweep_.get(), 1});
    demote({sweep_.get(), 1});
    bracket();
    close_gate(0);
    finish();
  }

  Stream stream() const override { return premises_.current; }
  int gpu_index() const override { return premises_.harness.device; }
  std::int64_t cache_bytes() const override { return l2_bytes_; }

  double free_bytes() const override { return gpu_free_bytes(); }
  Block allocate(std::int64_t bytes) override { return gpu_allocate(bytes); }
  Island allocate_apart(std::int64_t bytes) override {
    Island island = gpu_allocate_apart(gpu_index(), bytes);
    // After one cudaMemset on the default stream, every later launch of the process would start
    // later: by 0.36 us in a graph, on an H100.
    fill(island.block.get(), 0, island.bytes);
    ASSAY_CUDA(cudaStreamSynchronize(stream()));
    return island;
  }

  std::unique_ptr<Tenancy> make_tenancy(bool default_stream) override {
    return std::make_unique<GpuTenancy>(premises_, default_stream);
  }

  std::vector<std::uint64_t> digests(std::span<const Region> regions) override {
    std::vector<std::uint64_t> sums(regions.size());
    for (std::size_t first = 0; first < sums.size(); first += kDigestSlots) {
      const std::size_t count = std::min<std::size_t>(kDigestSlots, sums.size() - first);
      const auto bytes = static_cast<std::int64_t>(count * sizeof sums[0]);
      fill(slots(), 0, bytes);
      for (std::size_t i = 0; i < count; ++i)
        enqueue_digest(regions[first + i], slots() + i, stream());
      download(&sums[first], slots(), bytes);
    }
    return sums;
  }

  // The driver stages pageable memory on one thread. All threads do it twice as fast.
  void upload(void* target, const void* source, std::int64_t bytes) override {
    in_chunks(bytes, [&](std::int64_t at, std::int64_t size, std::byte* pinned) {
      const std::byte* from = static_cast<const std::byte*>(source) + at;
      if (pinned != nullptr) parallel_copy(pinned, from, size);
      copy_and_wait(static_cast<std::byte*>(target) + at, pinned != nullptr ? pinned : from, size);
    });
  }
  void download(void* target, const void* source, std::int64_t bytes) override {
    in_chunks(bytes, [&](std::int64_t at, std::int64_t size, std::byte* pinned) {
      std::byte* to = static_cast<std::byte*>(target) + at;
      copy_and_wait(pinned != nullptr ? pinned : to, static_cast<const std::byte*>(source) + at,
                    size);
      if (pinned != nullptr) parallel_copy(to, pinned, size);
    });
  }
  void copy(void* target, const void* source, std::int64_t bytes) override {
    if (bytes > 0) ASSAY_CUDA(cudaMemcpyAsync(target, source, bytes, cudaMemcpyDefault, stream()));
  }
  void fill(void* target, std::uint8_t byte, std::int64_t bytes) override {
    if (bytes > 0) ASSAY_CUDA(cudaMemsetAsync(target, byte, bytes, stream()));
  }
  void flush_cache() override {
    enqueue_sweep(sweep_.get(), kFlushCaches * cache_bytes(), stream());
  }
  void demote(Region region) override { enqueue_demotion(region, stream()); }
  void touch(Region region) override { enqueue_digest(region, slots(), stream()); }

  std::size_t mark() override {
    if (marks_ == events_.size()) {
      cudaEvent_t event = nullptr;
      ASSAY_CUDA(cudaEventCreate(&event));
      events_.emplace_back(event);
    }
    check_cuda(cudaEventRecord(events_[marks_].get(), stream()), "a kernel failed");
    return marks_++;
  }

  void bracket() override { enqueue_bracket(stream()); }

  void close_gate(double timeout_s) override {
    gate()->open = 0;
    gate()->timed_out = 0;
    enqueue_gate(gate(), timeout_s, stream());
  }

  Timeline finish() override {
    gate()->open = 1;
    const std::size_t marks = std::exchange(marks_, 0);
    const cudaError_t launched = take_last_error();
    check_cuda(cudaDeviceSynchronize(), "a kernel failed");
    check_cuda(launched, "a launch failed");
    Timeline timeline{.gate_timed_out = gate()->timed_out != 0};
    gate()->timed_out = 0;
    for (std::size_t i = 0; i < marks; ++i) {
      float milliseconds = 0;
      ASSAY_CUDA(cudaEventElapsedTime(&milliseconds, events_[0].get(), events_[i].get()));
      timeline.marks_s.push_back(milliseconds * 1e-3);
    }
    return timeline;
  }

  bool recover() noexcept override {
    gate()->open = 1;
    marks_ = 0;
    const bool usable = cudaDeviceSynchronize() == cudaSuccess;
    take_last_error();
    return usable;
  }

 private:
  void copy_and_wait(void* target, const void* source, std::int64_t bytes) {
    copy(target, source, bytes);
    ASSAY_CUDA(cudaStreamSynchronize(stream()));
  }

  template <class Transfer>
  void in_chunks(std::int64_t bytes, Transfer transfer) {
    if (bytes < kChunkBytes / 2) return transfer(0, bytes, nullptr);
    if (!pinned_) {
      void* memory = nullptr;
      ASSAY_CUDA(cudaMallocHost(&memory, kChunkBytes));
      pinned_.reset(memory);
    }
    for (std::int64_t at = 0; at < bytes; at += kChunkBytes) {
      transfer(at, std::min(kChunkBytes, bytes - at), static_cast<std::byte*>(pinned_.get()));
    }
  }

  volatile GateFlags* gate() const { return static_cast<GateFlags*>(gate_memory_.get()); }
  std::uint64_t* slots() const { return reinterpret_cast<std::uint64_t*>(slots_.get()); }

  Premises premises_;
  std::unique_ptr<void, Destroyer<cudaFreeHost>> gate_memory_;
  std::unique_ptr<void, Destroyer<cudaFreeHost>> pinned_;
  std::vector<std::unique_ptr<CUevent_st, Destroyer<cudaEventDestroy>>> events_;
  std::size_t marks_ = 0;
  int l2_bytes_ = 0;
  Block sweep_;
  Block slots_;
};

}  // namespace

std::unique_ptr<Executor> make_gpu_executor(int index) {
  try {
    return std::make_unique<GpuExecutor>(index);
  } catch (const CudaError& error) {
    throw MachineError(fmt::format("GPU {} cannot be used: {}", index, error.what()));
  }
}

}  // namespace assay
