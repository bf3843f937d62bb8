// `assay run --watch`: the same run again, whenever a file of the user's is saved.
#pragma once

#include "run/benchmarking.hpp"

namespace assay {

// It ends only by throwing, as on Ctrl-C.
[[noreturn]] void watch(RunOptions options, const Invocation& invocation);

}  // namespace assay
