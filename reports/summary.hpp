// What a report opens with: the verdict, the caveats, the failures and the machine.
#pragma once

#include <string>
#include <vector>

#include "reports/columns.hpp"
#include "reports/report.hpp"

namespace assay {

// "All 22 cases passed", "2 of 22 cases failed".
Cell verdict_line(const Report& report);

// What a reader must know about a whole series: a missing shard (red), an incomplete run, how
// solutions did, warnings, plain tolerances, and why there was no GPU or no kernel time.
std::vector<Cell> series_caveats(const Series& series);
// Those of every series, each under its label if there are several.
std::vector<Cell> report_caveats(const Report& report);
// Only the missing shards and incomplete runs: what a table's own notes cannot tell.
std::vector<Cell> report_gaps(const Report& report);

// "wrong: ID: REASON". A long list is cut, and says by how much.
std::vector<Cell> failure_lines(const Report& report);

// "NVIDIA H100, assay 0.1.0, commit f5522c3, 2026-01-31T12:00:00Z", with what of it is known.
// The commit is that of the user's own sources, if the run had any.
std::string machine_line(const Context& context);
// The same for each series of the report, under its label.
std::vector<Cell> series_lines(const Report& report);

}  // namespace assay
