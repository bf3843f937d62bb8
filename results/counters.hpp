// What Nsight Compute counted in a case, over the launches that it replayed.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace assay {

// Sizes and counts are sums. Shares run from 0 to 1, and a counter that the GPU lacks is absent.
struct Counters {
  std::int64_t kernels = 0;  // replayed
  bool capped = false;       // the case launches more than those, so the sums cover a part of it
  std::optional<double> dram_bytes;
  std::optional<double> model_bytes;  // the variant's own, or else the problem's, for that part
  std::optional<double> dram_share;   // of the peak throughput
  std::optional<double> issue_share;  // of the slots in which an instruction could issue
  std::optional<double> l1_hit_share;
  std::optional<double> l2_hit_share;
  std::optional<double> sectors_per_request;  // of global loads and stores
  std::optional<double> bank_conflicts;
  std::optional<double> occupancy;    // achieved
  std::optional<double> registers;    // a thread, in the kernel that uses most
  std::optional<double> spill_bytes;  // to and from local memory
  std::string top_stall;
  std::string limiter;                 // one line
  std::string report;                  // the .ncu-rep file
  std::optional<double> tensor_share;  // of the cycles in which the tensor pipe could be busy
  std::string cache_note;  // how the caches differed from those of the timed launches, if they did
};

}  // namespace assay
