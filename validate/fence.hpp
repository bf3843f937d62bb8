// Putting a buffer against unmapped memory.
#pragma once

#include "core/prober.hpp"
#include "device/executor.hpp"

namespace assay {

// What Bind promises.
constexpr int kUsualAlignment = 256;
// That of the widest load. Fewer bytes past a buffer's end can never be in another page.
constexpr int kTightAlignment = 16;

Block fenced_block(Executor& executor, std::int64_t bytes, const Fence& fence);

}  // namespace assay
