// When a frame of wave is taken, and its file for gnuplot.
#pragma once

#include <cstdint>
#include <string>

#include "assay/problem.hpp"

namespace assay::wave {

// From the integer step, so that no error adds up from frame to frame.
double frame_time(const Params& params, std::int64_t frame);

// Writes each frame as `<t with 16 decimals>.dat`.
void write_frames(const Workload& workload, const Arrays& outputs, const std::string& folder);

}  // namespace assay::wave
