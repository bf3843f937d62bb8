// A work model: the least that any method has to do for one workload.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace assay {

// Something to count per second, such as {"cell-steps", 4.3e9}.
struct Items {
  std::string unit;
  double count = 0;
};

struct Work {
  std::vector<Items> items;  // the first gives the headline rate
  double bytes = 0;          // to and from memory; with no instructions either, there is no limit
  double fp32_instructions = 0;  // a fused multiply-add is one
  double fp64_instructions = 0;
  double flops = 0;  // a fused multiply-add is two
  std::string per;   // one of the case's counts, such as "sweeps": tables show the time for each
  // FLOPs that can run on tensor cores, by unit: "tf32", "tensor16" or "tensor8".
  std::map<std::string, double> unit_flops;
};

}  // namespace assay
