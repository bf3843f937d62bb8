// The GPU's wall clock. It ticks every 32 ns from Hopper on, and every microsecond before.
#pragma once

#include <cstdint>

namespace assay {

__device__ inline std::uint64_t device_time_ns() {
  std::uint64_t now = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

}  // namespace assay
