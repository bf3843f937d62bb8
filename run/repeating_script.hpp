// The script beside a failed probe, which tries that probe again.
#pragma once

#include "results/results.hpp"

namespace assay {

// If the case has saved a probe. It gets a warning where the script cannot be written.
void write_repeating_script(const Context& context, CaseResult& result);

}  // namespace assay
