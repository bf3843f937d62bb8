// What a timed case did, by its problem's and its variant's own accounts.
#pragma once

#include "core/registry.hpp"
#include "results/results.hpp"

namespace assay {

// An account that throws, or holds a negative or NaN amount, is left out with a warning.
void add_work_model(const Problem& problem, const RegisteredVariant& variant,
                    const Expected& expected, CaseResult& result);

}  // namespace assay
