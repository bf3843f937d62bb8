// The fastest variants. One is only ranked against those that are held to the same bound.
#pragma once

#include <vector>

#include "reports/columns.hpp"
#include "reports/report.hpp"

namespace assay {

// The fastest case of each accuracy class in each series, in the order in which those first appear.
std::vector<const Entry*> class_winners(const WorkloadEntries& workload);

// A row for each problem, element type, accuracy class and series: the fastest variant on the
// largest workload that has one.
std::vector<Column> winners_table(const Report& report);

}  // namespace assay
