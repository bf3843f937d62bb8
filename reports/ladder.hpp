// The columns of a workload's table.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "reports/columns.hpp"
#include "reports/entry.hpp"

namespace assay {

// A column that does not apply is blank.
struct Ladder {
  Column variant, series, accuracy, verdict, bound, time, spread, kernel_time, host_time, rate,
      speedup, over_first, limit, copy;
  std::vector<Column> extras;  // what only some problems have: counts, phases, further rates
  // What the short heads leave out.
  std::string rate_unit;    // "G cell-steps/s"
  std::string baselines;    // "over naive"
  std::string bound_kinds;  // "worst-case"

  std::string legend() const;  // those as one line
  std::vector<Column> main_columns() const;
  std::vector<Column> all_columns() const;
};

Ladder ladder(std::span<const Entry> rows);

Ink status_ink(Status status);

// Red past the bound, and yellow past the half of it that a correct variant keeps to.
Cell bound_cell(double bound_used);

}  // namespace assay
