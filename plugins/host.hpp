// The host: the process that loads the user's files, once, and forks the workers.
#pragma once

namespace assay {

// The hidden subcommand that starts one where no file is in Python.
constexpr const char* kHostCommand = "__host";

// Answers the parent until it says Done. A host that is given a job becomes a worker itself, as it
// must under a tool, or where it cannot fork.
extern "C" void assay_serve();

}  // namespace assay
