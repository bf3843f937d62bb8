// `assay validate`: every variant over awkward sizes and inputs, without timing.
#pragma once

#include <string>

#include "run/session.hpp"

namespace assay {

struct ValidateOptions : WorkloadOptions {
  std::string export_to;
  std::string out;
  std::string probe;  // a file
  bool overwrite = false;
  bool sanitize = false;
};

// Returns the exit code.
int run_validation(ValidateOptions options, const Invocation& invocation);

}  // namespace assay
