#include "cli/options.hpp"

namespace assay::cli {

void declare_plugins(Arguments& arguments, PluginRequest& options) {
  arguments.list("--with", "FILE", options.files,
                 "Add the problems and variants of a .cu, .cpp, .py, .so, .yml, .json or .jsonl");
  arguments.flag("--gpu-reference", options.gpu_reference,
                 "Solve Python references on the GPU, or fail");
  arguments.flag("--cpu-reference", options.cpu_reference,
                 "Solve them on the CPU, even with a GPU");
  arguments.text("--tolerance", "RTOL,ATOL", options.tolerance,
                 "For Python problems, in place of the traced bound");
  arguments.list("--tune", "NAME=A,B", options.tunings,
                 "Compile the sources once for each value of a macro");
  arguments.list("-I", "DIR", options.flags.include_folders, "For the compiler");
  arguments.list("-D", "NAME[=VALUE]", options.flags.definitions, "For the compiler");
  arguments.list("--cflag", "FLAG", options.flags.raw,
                 "For the compiler, as it is: --cflag=--use_fast_math");
  arguments.text("--arch", "LIST", options.targets,
                 "GPU targets, such as 80,90a (default: the chosen card's)");
  arguments.list("--link", "FILE", options.flags.linked,
                 "A further source, object or library for each source");
  arguments.list("-L", "DIR", options.flags.library_folders, "For the linker");
  arguments.list("-l", "LIBRARY", options.flags.libraries, "For the linker");
}

void declare_workload(Arguments& arguments, WorkloadOptions& options) {
  arguments.list("--set", "KEY=A,B", options.request.settings,
                 "Set or sweep a parameter; 1e6 and 2^20 work");
  arguments.text("--input", "PATH", options.request.input,
                 "Your own data: a folder of NAME.npy, a .npz, a .safetensors or a table");
  arguments.text("--columns", "X,Y,...", options.request.columns,
                 "The columns of the --input table, from the left; - skips one");
  arguments.integer("--seed", options.request.seed, 0, kMaxInteger,
                    "Seed of the generated input (default 1)");
  arguments.text("--device", "N|cpu", options.device,
                 "Default: the GPU of highest compute capability");
  arguments.flag("--require-gpu", options.require_gpu,
                 "Exit 3 without a GPU, instead of skipping its cases");
  arguments.flag("--no-store", options.no_store, "Neither read nor keep solved references");
  arguments.seconds("--timeout", options.timeout_s,
                    "Limit on one launch or preparation of a variant");
}

void declare_probes(Arguments& arguments, WorkloadOptions& options) {
  arguments.flag("--no-probes", options.no_probes, "Check only the given input, and say so");
}

void declare_selectors(Arguments& arguments, WorkloadOptions& options) {
  arguments.list("SELECTOR", "", options.request.selectors,
                 "problem or problem/variant, with * wildcards");
}

void declare_timing(Arguments& arguments, TimingOptions& options) {
  declare_selectors(arguments, options);
  arguments.choice("--suite", {"smoke", "standard", "full"}, options.suite,
                   "The sizes to run (default standard)");
  declare_workload(arguments, options);
  declare_probes(arguments, options);
  arguments.text("--out", "DIR", options.out, "Default: a new folder under results/");
  arguments.flag("--overwrite", options.overwrite,
                 "Replace the run that DIR holds, and files in the way");
  arguments.integer("--samples,--benchmark_repetitions", options.samples, 1, 100'000,
                    "Samples a case (default: 5 to 200, by a time budget)");
  arguments.flag("--warm", options.warm, "Read the inputs before each sample, and flush no cache");
  arguments.text("--label", "TEXT", options.label, "A name for this run in reports");
  arguments.text("--benchmark_filter", "REGEX", options.request.filter,
                 "Only the cases whose id matches");
}

}  // namespace assay::cli
