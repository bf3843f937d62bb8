// assay ab: did my edit help?
#include <unistd.h>

#include <memory>

#include "cli/options.hpp"
#include "reports/compare/writers.hpp"
#include "run/ab.hpp"

namespace assay::cli::ab_command {
namespace {

struct Options : AbOptions {
  std::string threshold_text;
  std::string format = "text";
};

int compare_versions(Options options, const Invocation& invocation) {
  CompareOptions rules;
  if (!options.threshold_text.empty()) rules.threshold = parse_threshold(options.threshold_text);
  options.threshold = rules.threshold.value_or(kDefaultPairedThreshold);
  const AbFolders folders = run_ab(options, invocation);
  const Series before = read_series(folders.before);
  const Series after = read_series(folders.after);
  const Comparison comparison = compare_series(before, after, rules);
  print_result(render_comparison(comparison, options.format, style_for(STDOUT_FILENO)));
  if (!folders.checked_anything) return kMachineLacks;
  return comparison.passes() ? kAllWell : kVerdictFailed;
}

Action define(Arguments& arguments) {
  auto options = std::make_shared<Options>();
  arguments.text("OLD", "", options->given[0], "A .cu, .cpp or .py file, or REV:path as in git");
  arguments.text("NEW", "", options->given[1], "The same, for the version under test");
  arguments.require("OLD");
  arguments.require("NEW");
  declare_timing(arguments, *options);
  arguments.text("--threshold", "PERCENT", options->threshold_text,
                 "The least change that counts (default 0.5%)");
  arguments.choice("--format", comparison_formats(), options->format, "Default: text");
  arguments.before_loading = [options](PluginRequest& plugins) { options->add_versions(plugins); };
  return [options](const Invocation& invocation) { return compare_versions(*options, invocation); };
}

const RegisterSubcommand subcommand{
    {"ab", "Time two versions of your file in turn, and tell whether the new one is faster",
     "  assay ab HEAD:kernel.cu kernel.cu\n"
     "  assay ab old.py new.py softmax/mine --with problem.py --format md",
     define}};

}  // namespace
}  // namespace assay::cli::ab_command
