// Whether two cases were held to the same standard.
#pragma once

#include <string>

#include "results/results.hpp"

namespace assay {

// Why passing says something else, or less, of `after` than of `before`: the reference has changed,
// or the bound is wider. Empty if neither is known. A narrower bound is no such change.
std::string reference_change(const CaseResult& before, const CaseResult& after);

// Whether both have the same input and, up to rounding, the same answers and bounds.
bool are_alike(const ReferenceMark& first, const ReferenceMark& second);

}  // namespace assay
