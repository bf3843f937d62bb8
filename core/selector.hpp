// The one meaning of a SELECTOR, for the registry and for results files.
#pragma once

#include <string>

#include "core/variant_id.hpp"

namespace assay {

// `selector` is `problem` or `problem/variant`, with a shell's wildcards. Brackets that hold a '='
// are the settings of --tune, and a selector without them takes every setting.
bool selects(const std::string& selector, const std::string& problem, const VariantId& variant);

}  // namespace assay
