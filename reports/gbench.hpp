// Results in Google Benchmark's JSON, for its compare.py and the tools built on that format.
#pragma once

#include <string>

#include "results/series.hpp"

namespace assay {

// Only timed cases appear: Google Benchmark's tools read a failed row's time of 0 as faster.
// It is marked incomplete if a shard is missing.
std::string series_gbench_json(const Series& series);

}  // namespace assay
