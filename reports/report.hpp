// One or more series, arranged by problem and workload for the writers.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "reports/entry.hpp"
#include "results/series.hpp"

namespace assay {

// The cases of one workload, each variant's series next to each other. Never empty.
using WorkloadEntries = std::vector<Entry>;

struct ProblemEntries {
  std::string name;
  std::vector<WorkloadEntries> workloads;
};

// It points into the series that it was made from.
struct Report {
  explicit Report(std::span<const Series> all);

  std::span<const Series> series;
  std::vector<std::string> labels;       // one for each series, all different
  std::vector<Entry> entries;            // every case, in the order of the files
  std::vector<ProblemEntries> problems;  // without the cases that lacked a GPU
};

// The problem's workloads apart by their element types, which name the groups.
std::vector<ProblemEntries> by_element_type(const ProblemEntries& problem);

// The workload that stands for a problem: the largest with a timed case in `series`, and of the
// class `accuracy` if that is given. May be null.
const WorkloadEntries* leading_workload(const ProblemEntries& problem, std::size_t series,
                                        std::optional<std::string_view> accuracy = {});

// The accuracy class of the entry's baseline, if that is not its own; otherwise empty.
std::string other_class_of_baseline(const WorkloadEntries& workload, const Entry& entry);

// Measures speed-ups against `baseline`, a `variant` or a `problem/variant`, in the workloads that
// have it. Throws InputError if none does.
void choose_baseline(std::span<Series> all, const std::string& baseline);

}  // namespace assay
