// Timing the variants of one workload that have passed their first check.
#pragma once

#include <vector>

#include "bench/sampling.hpp"
#include "device/gpu_monitor.hpp"
#include "validate/examination.hpp"

namespace assay {

// As many as fit the budget: 5 to 200, or 3 for a slow variant.
int samples_for(double budget_s, double sample_wall_s, Side side);

// Examination::admit, with a first launch that is made as a sample would be.
Candidate admit_for_timing(Examination& examination, const VariantId& variant,
                           const Sampling& sampling);

// Checks every timed launch, and gives times only to the candidates that pass them all.
// `monitor` is null without a GPU.
void time_candidates(Examination& examination, std::vector<Candidate>& candidates,
                     const Sampling& sampling, const GpuMonitor* monitor);

}  // namespace assay
