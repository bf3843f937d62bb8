// The most that a device can do, measured rather than read from a data sheet.
#pragma once

#include <cstdint>
#include <functional>

#include "device/executor.hpp"
#include "results/results.hpp"

namespace assay {

Ceilings measure_cpu_ceilings(Executor& host);
Ceilings measure_gpu_ceilings(Executor& gpu);

// What the clock reads for a kernel that spins for `seconds`: a check of the timer itself.
double time_gpu_spin(Executor& gpu, double seconds);

// The median time of `work` behind the gate, after one untimed run.
double median_time(Executor& executor, int samples, bool cold, const std::function<void()>& work);

}  // namespace assay
