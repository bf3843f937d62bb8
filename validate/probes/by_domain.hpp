// The Prober of a C++ problem. It varies the inputs that have a domain, and has no witness.
#pragma once

#include <memory>

#include "core/prober.hpp"

namespace assay {

// The problem's own, or else that one.
std::shared_ptr<const Prober> prober_for(const Problem& problem);

}  // namespace assay
