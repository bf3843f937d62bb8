// From Nsight Compute's raw CSV export to a case's counters.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "results/results.hpp"

namespace assay {

// The metrics of one kernel launch, by name. Those that the GPU lacks are absent.
using KernelMetrics = std::map<std::string, double, std::less<>>;

// What to ask ncu for, separated by commas: those of our metrics that `listing`, the output of
// `ncu --query-metrics`, has for the GPU named `device`. All of them if it makes no sense.
std::string ncu_metrics(std::string_view listing, std::string_view device);

// Of `ncu --import FILE --csv --page raw --print-units base`, in the C locale.
std::vector<KernelMetrics> parse_ncu_export(std::string_view csv);

// `share` is the part of the case's launches that `kernels` are, or 0 if that is unknown.
Counters summarise_kernels(const std::vector<KernelMetrics>& kernels, double share,
                           const CaseResult& result);

}  // namespace assay
