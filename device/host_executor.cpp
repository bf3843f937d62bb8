// The host as an Executor.
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "assay/error.hpp"
#include "base/format.hpp"
#include "base/host_memory.hpp"
#include "base/stopwatch.hpp"
#include "base/text.hpp"
#include "device/executor.hpp"

namespace assay {
namespace {

constexpr std::int64_t kLineBytes = 64;
// Virtual machines report the cache of the whole socket, and sweeping that would fill the budget.
constexpr std::int64_t kMaxFlushBytes = 128 << 20;

class HostExecutor final : public Executor {
 public:
  Stream stream() const override { return nullptr; }
  int gpu_index() const override { return -1; }
  double free_bytes() const override { return available_host_bytes(); }

  std::int64_t cache_bytes() const override {
    constexpr std::int64_t kGuessBytes = 32 << 20;
    const std::int64_t bytes =
        std::max(sysconf(_SC_LEVEL3_CACHE_SIZE), sysconf(_SC_LEVEL2_CACHE_SIZE));
    return bytes > 0 ? bytes : kGuessBytes;
  }

  Block allocate(std::int64_t bytes) override { return allocate_host(bytes); }

  Island allocate_apart(std::int64_t bytes) override {
    const std::int64_t page = sysconf(_SC_PAGESIZE);
    const std::int64_t mapped = std::max<std::int64_t>((bytes + page - 1) / page, 1) * page;
    const std::int64_t moat = mapped + kLeastMoatBytes;
    const std::int64_t whole = mapped + 2 * moat;
    void* start =
        mmap(nullptr, whole, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start != MAP_FAILED) {
      const Block block(static_cast<std::byte*>(start) + moat,
                        [start, whole](std::byte*) { munmap(start, whole); });
      madvise(block.get(), mapped, MADV_HUGEPAGE);
      if (mprotect(block.get(), mapped, PROT_READ | PROT_WRITE) == 0) return {block, mapped};
    }
    throw OutOfMemory(
        fmt::format("cannot map {} of host memory", format_bytes(static_cast<double>(bytes))));
  }

  std::unique_ptr<Tenancy> make_tenancy(bool /*default_stream*/) override {
    return std::make_unique<Tenancy>(true);
  }

  std::vector<std::uint64_t> digests(std::span<const Region> regions) override {
    std::vector<std::uint64_t> sums(regions.size());
    std::ranges::transform(regions, sums.begin(), host_digest);
    return sums;
  }

  void upload(void* target, const void* source, std::int64_t bytes) override {
    parallel_copy(target, source, bytes);
  }
  void download(void* target, const void* source, std::int64_t bytes) override {
    parallel_copy(target, source, bytes);
  }
  void copy(void* target, const void* source, std::int64_t bytes) override {
    parallel_copy(target, source, bytes);
  }
  void fill(void* target, std::uint8_t byte, std::int64_t bytes) override {
    parallel_fill(target, byte, bytes);
  }

  // Every thread takes part, which empties its private caches and wakes it for the launch.
  void flush_cache() override {
    const std::int64_t bytes = std::min(2 * cache_bytes(), kMaxFlushBytes);
    if (!sweep_) {
      sweep_ = allocate(bytes);
      fill(sweep_.get(), 1, bytes);
    }
    touch({sweep_.get(), bytes});
  }

  void demote(Region /*region*/) override {}

  void touch(Region region) override {
    const volatile std::byte* lines = region.data;
#pragma omp parallel for schedule(static)
    for (std::int64_t i = 0; i < region.bytes; i += kLineBytes) {
      [[maybe_unused]] const std::byte read = lines[i];
    }
  }

  std::size_t mark() override {
    timeline_.marks_s.push_back(0);
    if (timeline_.marks_s.size() == 1) {
      timeline_.marks_s.reserve(kUsualMarks);
      clock_ = {};
    } else {
      timeline_.marks_s.back() = clock_.seconds();
    }
    return timeline_.marks_s.size() - 1;
  }

  void bracket() override {}
  void close_gate(double /*timeout_s*/) override {}
  Timeline finish() override { return std::exchange(timeline_, {}); }

  bool recover() noexcept override {
    timeline_.marks_s.clear();
    return true;
  }

 private:
  static constexpr std::size_t kUsualMarks = 16;

  Block sweep_;
  Stopwatch clock_;
  Timeline timeline_;
};

}  // namespace

std::unique_ptr<Executor> make_host_executor() { return std::make_unique<HostExecutor>(); }

}  // namespace assay
