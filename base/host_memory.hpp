// Host memory: how much is free, and allocating, filling and copying gigabytes of it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>

#include "assay/helpers.hpp"

namespace assay {

// Throws OutOfMemory, naming `what` and both sizes, unless `bytes` are available.
void require_host_memory(double bytes, std::string_view what);

// Undefined bytes aligned to 256, never null. Throws OutOfMemory.
std::shared_ptr<std::byte> allocate_host(std::int64_t bytes);

// The same, but it may be the memory of an earlier one. That is not for a variant's buffers, whose
// pages should lie near the threads that first touch them.
std::shared_ptr<std::byte> allocate_reused(std::int64_t bytes);

// While one exists, what allocate_reused() gave is kept for it, up to a quarter of the free memory.
class MemoryReuse {
 public:
  MemoryReuse();
  MemoryReuse(const MemoryReuse&) = delete;
  MemoryReuse& operator=(const MemoryReuse&) = delete;
  ~MemoryReuse();
};

// While one exists, this process can take only half of the memory that is available. An allocation
// past that fails, where the system might have granted it and then killed the process.
class MemoryCeiling {
 public:
  MemoryCeiling();
  MemoryCeiling(const MemoryCeiling&) = delete;
  MemoryCeiling& operator=(const MemoryCeiling&) = delete;
  ~MemoryCeiling();

 private:
  std::uint64_t before_ = 0;
};

void parallel_fill(void* target, std::uint8_t byte, std::int64_t bytes);
void parallel_copy(void* target, const void* source, std::int64_t bytes);

}  // namespace assay
