// In the host: loading the built-in problems and the user's files.
#pragma once

#include "worker/messages.hpp"

namespace assay {

// `witness` is told of each file first. Throws InputError and MachineError.
Catalog load_plugins(const Load& load, const Witness& witness);

}  // namespace assay
