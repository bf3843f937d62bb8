// Running one workload for its output, and writing it as a case folder.
#pragma once

#include <string_view>

#include "device/executor.hpp"
#include "worker/channel.hpp"

namespace assay {

// In place of a variant's name: the double-precision answer.
constexpr std::string_view kReferenceVariant = "reference";

// Inside a worker. The output is not judged, but guard zones and read-only inputs are checked.
// Sends the one variant's result.
void simulate(const Job& job, Executors executors, const Channel& channel);

}  // namespace assay
