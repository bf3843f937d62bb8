// A case together with what a table derives for it.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "results/figures.hpp"

namespace assay {

struct Entry {
  const Context* context = nullptr;
  const CaseResult* result = nullptr;
  Figures figures;
  bool is_best = false;               // the fastest of several in its workload and series
  std::span<const double> medians_s;  // of the processes whose samples it pools, in a report

  // In a report of several series.
  std::size_t series = 0;
  std::string series_label;
  std::optional<double> over_first_series;  // the speed-up over the same case there

  // `name`, followed by the series if there are several: "tiled · H100".
  std::string in_series(const std::string& name) const;
};

// One for each case. They point into the arguments. `medians_s` is a series', if the cases are.
std::vector<Entry> entries_of(const Context& context, std::span<const CaseResult> cases,
                              std::span<const std::vector<double>> medians_s = {});

// Whether the case was skipped for want of a GPU, which reports say once rather than in each row.
bool lacks_gpu(const Context& context, const CaseResult& result);

// Whether tables leave the case out: for that, or for being of an element type that its variant
// does not take.
bool is_left_out(const Context& context, const CaseResult& result);

}  // namespace assay
