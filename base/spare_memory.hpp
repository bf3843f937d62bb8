// Memory that large arrays have left, for the next ones. Fresh pages are faulted in and cleared,
// which in a virtual machine takes longer than solving most references.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>

namespace assay {

constexpr std::int64_t kHugePageBytes = 2 << 20;

// Sizes are multiples of a huge page. Threads may share one.
class SpareMemory {
 public:
  SpareMemory() = default;
  SpareMemory(const SpareMemory&) = delete;
  SpareMemory& operator=(const SpareMemory&) = delete;
  ~SpareMemory() { shrink_to(0); }

  // Owns that mapped memory from now on.
  void keep(std::byte* memory, std::int64_t bytes);
  // From the smallest stretch that has so many; null if none has.
  std::byte* take(std::int64_t bytes);
  // Unmaps the smallest stretches until at most so many are kept.
  void shrink_to(double bytes);
  double bytes() const;

 private:
  mutable std::mutex mutex_;
  std::map<std::byte*, std::int64_t> stretches_;  // no two of which touch
  std::int64_t bytes_ = 0;
};

}  // namespace assay
