// The options that several subcommands share.
#pragma once

#include "cli/command.hpp"
#include "run/timed_run.hpp"

namespace assay::cli {

// --with, --tune and the compiler's flags.
void declare_plugins(Arguments& arguments, PluginRequest& options);
void declare_selectors(Arguments& arguments, WorkloadOptions& options);
// --set, --input, --seed, --device, --require-gpu and --timeout.
void declare_workload(Arguments& arguments, WorkloadOptions& options);
void declare_probes(Arguments& arguments, WorkloadOptions& options);
// Those three, the suite, the samples and the folder.
void declare_timing(Arguments& arguments, TimingOptions& options);

}  // namespace assay::cli
