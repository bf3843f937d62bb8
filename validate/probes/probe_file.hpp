// A probe as text, from which the same input is made again.
#pragma once

#include <string>
#include <string_view>

#include "core/prober.hpp"

namespace assay {

std::string probe_to_json(const Probe& probe, int indent = -1);
// Throws InputError.
Probe probe_from_json(std::string_view text);

}  // namespace assay
