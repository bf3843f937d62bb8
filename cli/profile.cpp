// assay profile: validate and time the cases, then run those that passed under Nsight.
#include <memory>

#include "assay/error.hpp"
#include "cli/options.hpp"
#include "run/profiling.hpp"

namespace assay::cli::profile_command {
namespace {

Action define(Arguments& arguments) {
  auto options = std::make_shared<ProfileOptions>();
  declare_timing(arguments, *options);
  arguments.choice("--tool", {"ncu", "nsys"}, options->tool,
                   "Counters (the default), or a timeline");
  arguments.integer("--kernels", options->kernels, 1, 1e6,
                    "The most that ncu replays for a case (default 12)");
  return [options](const Invocation& invocation) {
    options->settle_selectors(invocation);
    if (options->request.selectors.empty())
      throw InputError("profile needs a SELECTOR, such as gray_scott or particles/aos");
    return run_profile(*options, invocation);
  };
}

const RegisterSubcommand subcommand{
    {"profile", "Run cases under Nsight, and join the counters to the results",
     "  assay profile particles/aos particles/soa_vector\n"
     "  assay profile gray_scott/temporal --set width=4096 -- --set full\n"
     "  assay profile radius_search/grid --tool nsys\n"
     "What follows -- goes to the tool.",
     define, true}};

}  // namespace
}  // namespace assay::cli::profile_command
