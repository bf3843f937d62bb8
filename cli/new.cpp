// assay new: write a working problem or variant to start from.
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <memory>

#include "assay/error.hpp"
#include "base/files.hpp"
#include "base/format.hpp"
#include "base/text.hpp"
#include "cli/command.hpp"
#include "plugins/installation.hpp"
#include "run/plan.hpp"

namespace assay::cli::new_command {
namespace {

namespace fs = std::filesystem;

struct Options {
  std::string name;
  bool cpu = false;
  bool python = false;
};

std::string read_template(const fs::path& name) {
  constexpr std::int64_t kMaxTemplateBytes = 1 << 20;
  return read_file(installation().templates / name, kMaxTemplateBytes);
}

void check_name(const std::string& name) {
  if (is_plain_name(name)) return;
  throw InputError(fmt::format("the name '{}' must be letters, digits and '_'", excerpt(name)));
}

std::string new_problem(const Catalog& catalog, const std::string& name,
                        const std::string& suffix) {
  if (std::ranges::count(catalog.problems, name, &ProblemInfo::name) > 0) {
    throw InputError(
        fmt::format("{0} is a problem already. For a variant of it: assay new {0}/mine", name));
  }
  return read_template("problem" + suffix);
}

// There is no built-in variant to hand the work to, so it is only a signature.
std::string python_variant(const ProblemInfo& problem) {
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  for (const ArrayInfo& array : problem.arrays) {
    if (array.role != Role::kOut) inputs.push_back(array.name);
    if (array.role != Role::kIn) outputs.push_back(array.name);
  }
  const std::string text =
      with_replaced(read_template("variant.py.in"), "THE_PROBLEM", problem.name);
  return with_replaced(with_replaced(text, "THE_INPUTS", join(inputs, ", ")), "THE_OUTPUTS",
                       join(outputs, ", "));
}

// A problem without a template of its own gets a variant that hands the work to an existing one.
std::string new_variant(const ProblemInfo& problem, const std::string& name, Side side,
                        const std::string& suffix) {
  std::vector<VariantInfo> variants = problem.variants;
  if (std::ranges::any_of(variants, [&](const VariantInfo& one) { return one.id.name == name; }) ||
      name == "reference" || std::ranges::count(problem.mutants, name, &VariantId::name) > 0) {
    throw InputError(fmt::format("{} has a variant named {} already", problem.name, name));
  }
  const fs::path own = fs::path(problem.name) / ("variant" + suffix);
  if (exists(installation().templates / own)) return read_template(own);
  if (suffix == ".py") return python_variant(problem);
  std::erase_if(variants, [&](const VariantInfo& variant) {
    return variant.side != side || variant.may_decline || !variant.id.tuning.empty() ||
           !variant.is_strictest;
  });
  if (variants.empty()) {
    throw InputError(fmt::format("{} has no {} variant in this build to start from", problem.name,
                                 side == Side::kCpu ? "CPU" : "GPU"));
  }
  return with_replaced(
      with_replaced(read_template("variant" + suffix), "THE_PROBLEM", problem.name), "THE_MODEL",
      variants[0].id.name);
}

int create(const Options& options, Host& host) {
  Supervisor supervisor(host);
  const std::vector<std::string> names = split(options.name, '/');
  if (names.size() > 2)
    throw InputError("'" + options.name + "' is not PROBLEM or PROBLEM/VARIANT");
  for (const std::string& name : names) check_name(name);
  const char* native = options.cpu ? ".cpp" : ".cu";
  const std::string suffix = options.python ? ".py" : native;
  const std::string text = names.size() == 1
                               ? new_problem(host.catalog(), names[0], suffix)
                               : new_variant(supervisor.declared(names[0]), names[1],
                                             options.cpu ? Side::kCpu : Side::kGpu, suffix);
  std::string selectors = options.name;
  if (names.size() == 2 && !options.cpu && !host.catalog().named(names[0]).variants.empty()) {
    const Plan plan = make_plan(supervisor, {{.suite = Suite::kDefaults}, {names[0]}});
    if (const std::string& baseline = plan.at(0).cases.at(0).baseline; !baseline.empty())
      selectors.insert(0, names[0] + "/" + baseline + " ");
  }
  const std::string file = names.back() + suffix;
  // Claiming the name first leaves no moment in which another's file could be replaced.
  const int claim = open(file.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (claim < 0 && errno == EEXIST)
    throw InputError(file + " exists already, and was left as it is");
  if (claim >= 0) close(claim);
  write_file(file, with_replaced(with_replaced(text, "THE_NAME", names.back()), "THE_DEVICE",
                                 options.cpu ? "cpu" : "gpu"));
  print_result(file + "\n");
  print_message(fmt::format("To check and time it: assay run {} --with {}", selectors, file));
  return kAllWell;
}

Action define(Arguments& arguments) {
  auto options = std::make_shared<Options>();
  arguments.text("NAME", "", options->name, "A new problem, or problem/variant");
  arguments.require("NAME");
  arguments.flag("--cpu", options->cpu,
                 "Write a variant that needs no GPU: a .cpp file, unless --python is given");
  arguments.flag("--python", options->python, "Write a .py file, for PyTorch");
  return [options](const Invocation& invocation) { return create(*options, invocation.host); };
}

const RegisterSubcommand subcommand{
    {"new", "Write a working problem or variant to start from",
     "  assay new saxpy && assay run --with saxpy.cu\n"
     "  assay new softmax --python && assay run --with softmax.py\n"
     "  assay new gray_scott/mine --cpu && assay run gray_scott/mine --with mine.cpp",
     define}};

}  // namespace
}  // namespace assay::cli::new_command
