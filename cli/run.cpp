// assay run: validate, time, print the tables and write the results.
#include <memory>

#include "cli/options.hpp"
#include "run/watching.hpp"

namespace assay::cli::run_command {
namespace {

Action define(Arguments& arguments) {
  auto options = std::make_shared<RunOptions>();
  declare_timing(arguments, *options);
  arguments.integer("--repeat", options->repeat, 1, 1000,
                    "Run in N processes, each writing results-K.json");
  arguments.text("--shard", "I/N|auto", options->shard_text,
                 "Run share I (from 0) of N; auto asks Slurm or MPI");
  arguments.flag("--resume", options->resume,
                 "Skip the cases that DIR holds from this build and device");
  arguments.flag("--dry-run", options->dry_run, "List the cases and run nothing");
  arguments.flag("--watch", options->watch, "Run again whenever a file of yours is saved");
  arguments.text("--benchmark_out", "FILE", options->gbench_out,
                 "Also write Google Benchmark's JSON");
  return [options](const Invocation& invocation) {
    if (options->watch) watch(*options, invocation);
    return run_benchmarks(*options, invocation);
  };
}

const RegisterSubcommand subcommand{
    {"run", "Validate and time variants, and write the results",
     "  assay run --suite smoke\n"
     "  assay run gray_scott --set width=2^12 --set height=1000,2000\n"
     "  assay run 'particles/soa*' --input examples/particles.csv\n"
     "  assay run --with examples/reduce.cu --tune BLOCK=128,256,512",
     define}};

}  // namespace
}  // namespace assay::cli::run_command
