// Device memory between unmapped addresses, through the driver's virtual memory calls.
#pragma once

#include "device/executor.hpp"

namespace assay {

// As Executor::allocate_apart(), but not yet zeroed.
Island gpu_allocate_apart(int gpu, std::int64_t bytes);

}  // namespace assay
