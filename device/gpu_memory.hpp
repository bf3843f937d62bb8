// The current GPU's memory, for work between launches. Each call waits for its work.
#pragma once

#include "device/executor.hpp"

namespace assay {

double gpu_free_bytes();
// Throws OutOfMemory with the size.
Block gpu_allocate(std::int64_t bytes);
// Either end may be on the host.
void gpu_copy(void* target, const void* source, std::int64_t bytes);
std::uint64_t gpu_digest(Region region);
// How many of its elements hold nothing but `byte`.
std::int64_t gpu_count_filled(Region region, int element_bytes, std::uint8_t byte);

}  // namespace assay
