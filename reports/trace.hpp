// Results as the trace records of SOL-ExecBench and FlashInfer-Bench: one line of JSON for each.
#pragma once

#include <cstdint>
#include <string>

#include "reports/report.hpp"

namespace assay {

struct Traces {
  std::string lines;
  std::int64_t left_out = 0;  // cases of solutions for which the format has no status
};

// Of the cases that have an Origin. Throws InputError for one whose workload is not JSON.
Traces traces_of(const Report& report);

}  // namespace assay
