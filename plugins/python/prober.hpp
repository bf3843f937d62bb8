// The Prober of a problem in Python.
#pragma once

#include <memory>
#include <string>

#include "core/prober.hpp"

namespace assay::python {

std::shared_ptr<const Prober> prober_of(const std::string& key);

}  // namespace assay::python
