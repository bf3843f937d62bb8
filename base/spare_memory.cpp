#include "base/spare_memory.hpp"

#include <sys/mman.h>

#include <algorithm>

namespace assay {

void SpareMemory::keep(std::byte* memory, std::int64_t bytes) {
  const std::scoped_lock lock(mutex_);
  bytes_ += bytes;
  if (const auto after = stretches_.extract(memory + bytes)) bytes += after.mapped();
  const auto before = std::ranges::find_if(
      stretches_, [&](const auto& one) { return one.first + one.second == memory; });
  stretches_[before != stretches_.end() ? before->first : memory] += bytes;
}

std::byte* SpareMemory::take(std::int64_t bytes) {
  const std::scoped_lock lock(mutex_);
  const auto best = std::ranges::min_element(
      stretches_, {}, [&](const auto& one) { return std::pair(one.second < bytes, one.second); });
  if (best == stretches_.end() || best->second < bytes) return nullptr;
  bytes_ -= bytes;
  best->second -= bytes;
  std::byte* taken = best->first + best->second;
  if (best->second == 0) stretches_.erase(best);
  return taken;
}

void SpareMemory::shrink_to(double bytes) {
  const std::scoped_lock lock(mutex_);
  while (static_cast<double>(bytes_) > bytes && !stretches_.empty()) {
    const auto least =
        std::ranges::min_element(stretches_, {}, [](const auto& one) { return one.second; });
    munmap(least->first, least->second);
    bytes_ -= least->second;
    stretches_.erase(least);
  }
}

double SpareMemory::bytes() const {
  const std::scoped_lock lock(mutex_);
  return static_cast<double>(bytes_);
}

}  // namespace assay
