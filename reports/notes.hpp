// The lines below a table.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "reports/columns.hpp"
#include "reports/entry.hpp"

namespace assay {

// First what a reader must know before trusting the figures (warnings, cached, ungated, a warm
// cache, a plain tolerance) and why cases were skipped, each once for all the variants that it
// holds for. Then each failure's reason and case folder.
std::vector<Cell> table_notes(std::span<const Entry> entries);

// Where a failure was saved, or how to repeat its probe.
std::string saved_text(const CaseResult& result);

}  // namespace assay
