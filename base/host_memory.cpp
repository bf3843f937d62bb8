#include "base/host_memory.hpp"

#include <sys/mman.h>
#include <sys/resource.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <limits>
#include <optional>
#include <string>

#include "assay/error.hpp"
#include "base/format.hpp"
#include "base/spare_memory.hpp"
#include "base/text.hpp"

namespace assay {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t kLargeBytes = 8 * kHugePageBytes;
constexpr double kUnlimited = std::numeric_limits<double>::infinity();

// The number after `key` at the start of a line, or the file's first number if `key` is empty.
std::optional<double> read_number(const fs::path& path, std::string_view key = "") {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (!line.starts_with(key)) continue;
    const char* begin = line.c_str() + key.size();
    char* end = nullptr;
    const double value = std::strtod(begin, &end);
    if (end != begin) return value;
  }
  return std::nullopt;
}

// A container or a batch scheduler may limit any ancestor of this process's group.
double cgroup_headroom() {
  double headroom = kUnlimited;
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const bool unified = line.starts_with("0::");
    if (!unified && line.find(":memory:") == std::string::npos) continue;
    const fs::path root = unified ? "/sys/fs/cgroup" : "/sys/fs/cgroup/memory";
    for (fs::path group = line.substr(line.rfind(':') + 1);; group = group.parent_path()) {
      const fs::path folder = root / group.relative_path();
      const auto limit = read_number(folder / (unified ? "memory.max" : "memory.limit_in_bytes"));
      const auto used = read_number(folder / "memory.stat", unified ? "anon " : "total_rss ");
      headroom = std::min(headroom, limit.value_or(kUnlimited) - used.value_or(0));
      if (!group.has_relative_path()) break;
    }
  }
  return headroom;
}

double unused_bytes() {
  const double kibibytes = read_number("/proc/meminfo", "MemAvailable:").value_or(kUnlimited);
  return std::max(0.0, std::min(kibibytes * 1024, cgroup_headroom()));
}

// Never destroyed, since an array may outlive every static.
SpareMemory& spare_memory() {
  static auto* spare = new SpareMemory;
  return *spare;
}

std::atomic<int> reusers = 0;

// Most memory stays free for other processes, and for all in this one that is no array.
void limit_spare_memory() { spare_memory().shrink_to(reusers > 0 ? unused_bytes() / 3 : 0); }

[[noreturn]] void refuse_allocation(std::int64_t bytes) {
  throw OutOfMemory(
      fmt::format("cannot allocate {} of host memory", format_bytes(static_cast<double>(bytes))));
}

template <class Piece>
void in_pieces(std::int64_t bytes, const Piece& piece) {
#pragma omp parallel for schedule(static) if (bytes > kHugePageBytes)
  for (std::int64_t begin = 0; begin < bytes; begin += kHugePageBytes) {
    piece(begin, std::min(kHugePageBytes, bytes - begin));
  }
}

}  // namespace

double available_host_bytes() { return unused_bytes() + spare_memory().bytes(); }

void require_host_memory(double bytes, std::string_view what) {
  if (bytes < kLargeBytes) return;
  if (2 * bytes > unused_bytes()) spare_memory().shrink_to(0);
  const double available = unused_bytes();
  if (bytes <= available) return;
  throw OutOfMemory(fmt::format("{} needs {} of host memory, and {} is available", what,
                                format_bytes(bytes), format_bytes(available)));
}

std::shared_ptr<std::byte> allocate_host(std::int64_t bytes) {
  require_host_memory(static_cast<double>(bytes), "one array");
  const bool large = bytes >= kLargeBytes;
  void* memory = nullptr;
  if (posix_memalign(&memory, large ? kHugePageBytes : 256, std::max<std::int64_t>(bytes, 1)) != 0)
    refuse_allocation(bytes);
  // With small pages, first touching an array costs more than most kernels on it.
  if (large) madvise(memory, bytes, MADV_HUGEPAGE);
  return {static_cast<std::byte*>(memory), std::free};
}

std::shared_ptr<std::byte> allocate_reused(std::int64_t bytes) {
  if (bytes < kLargeBytes || reusers == 0) return allocate_host(bytes);
  const std::int64_t whole = (bytes + kHugePageBytes - 1) / kHugePageBytes * kHugePageBytes;
  std::byte* memory = spare_memory().take(whole);
  if (memory == nullptr) {
    require_host_memory(static_cast<double>(bytes), "one array");
    void* fresh = mmap(nullptr, whole, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (fresh == MAP_FAILED) refuse_allocation(bytes);
    madvise(fresh, whole, MADV_HUGEPAGE);
    memory = static_cast<std::byte*>(fresh);
  }
  return {memory, [whole](std::byte* used) {
            spare_memory().keep(used, whole);
            limit_spare_memory();
          }};
}

MemoryReuse::MemoryReuse() { ++reusers; }

MemoryReuse::~MemoryReuse() {
  --reusers;
  limit_spare_memory();
}

MemoryCeiling::MemoryCeiling() {
  rlimit limit{};
  getrlimit(RLIMIT_DATA, &limit);
  before_ = limit.rlim_cur;
  const double used = 1024 * read_number("/proc/self/status", "VmData:").value_or(kUnlimited);
  const double ceiling = used + unused_bytes() / 2;
  if (ceiling < static_cast<double>(before_)) limit.rlim_cur = static_cast<rlim_t>(ceiling);
  setrlimit(RLIMIT_DATA, &limit);
}

MemoryCeiling::~MemoryCeiling() {
  rlimit limit{};
  getrlimit(RLIMIT_DATA, &limit);
  limit.rlim_cur = before_;
  setrlimit(RLIMIT_DATA, &limit);
}

void parallel_fill(void* target, std::uint8_t byte, std::int64_t bytes) {
  in_pieces(bytes, [&](std::int64_t begin, std::int64_t size) {
    std::memset(static_cast<std::byte*>(target) + begin, byte, size);
  });
}

void parallel_copy(void* target, const void* source, std::int64_t bytes) {
  in_pieces(bytes, [&](std::int64_t begin, std::int64_t size) {
    std::memcpy(static_cast<std::byte*>(target) + begin,
                static_cast<const std::byte*>(source) + begin, size);
  });
}

}  // namespace assay
