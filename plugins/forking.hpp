// Whether the host can fork workers, after the user's files have run in it.
#pragma once

#include <string>

namespace assay {

// Sends away the threads that can be, and returns what still stands in the way; empty if nothing.
std::string prepare_to_fork();

}  // namespace assay
