// assay validate: every variant over awkward sizes and inputs, without timing.
#include <memory>

#include "cli/options.hpp"
#include "run/validation.hpp"

namespace assay::cli::validate_command {
namespace {

Action define(Arguments& arguments) {
  auto options = std::make_shared<ValidateOptions>();
  declare_selectors(arguments, *options);
  declare_workload(arguments, *options);
  declare_probes(arguments, *options);
  arguments.text("--probe", "FILE", options->probe, "Try only the probe that a failure saved");
  arguments.flag("--sanitize", options->sanitize, "Also run the GPU cases under compute-sanitizer");
  arguments.text("--export", "DIR", options->export_to,
                 "Write the inputs as case folders, and run nothing");
  arguments.text("--out", "DIR", options->out, "Write results.json, and save failures, there");
  arguments.flag("--overwrite", options->overwrite, "Replace what DIR holds already");
  return [options](const Invocation& invocation) { return run_validation(*options, invocation); };
}

const RegisterSubcommand subcommand{
    {"validate", "Check variants on awkward sizes and inputs, without timing",
     "  assay validate\n"
     "  assay validate gray_scott/cpu --set width=1,33 --set height=5\n"
     "  assay validate jacobi/tiled --sanitize\n"
     "  assay validate particles --export cases",
     define}};

}  // namespace
}  // namespace assay::cli::validate_command
