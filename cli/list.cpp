// assay list: the problems, their parameters and arrays, and their variants.
#include <memory>

#include "base/format.hpp"
#include "base/text.hpp"
#include "cli/command.hpp"
#include "formats/json.hpp"
#include "run/plan.hpp"

namespace assay::cli::list_command {
namespace {

struct Options {
  std::vector<std::string> selectors;
  bool json = false;
};

std::string_view role_name(Role role) {
  if (role == Role::kInOut) return "both";
  return role == Role::kIn ? "in" : "out";
}

std::string_view side_name(Side side) { return side == Side::kGpu ? "gpu" : "cpu"; }

Json to_json(const ProblemInfo& problem) {
  Json json{{"name", problem.name}, {"about", problem.about}, {"params", Json::array()}};
  for (const ParamInfo& param : problem.params) {
    Json entry{{"name", param.name}, {"about", param.about}};
    std::visit([&](const auto& value) { entry["default"] = value; },
               problem.defaults.at(param.name));
    if (!param.follows.empty()) entry["follows"] = param.follows;
    if (!param.choices.empty()) entry["choices"] = param.choices;
    json["params"].push_back(entry);
  }
  for (const ArrayInfo& array : problem.arrays) {
    json["arrays"].push_back({{"name", array.name},
                              {"role", role_name(array.role)},
                              {"dtype", array.element},
                              {"shape", array.extents}});
  }
  for (const VariantInfo& variant : problem.variants) {
    json["variants"].push_back({{"name", variant.id.shown()},
                                {"idea", variant.idea},
                                {"device", side_name(variant.side)},
                                {"layout", variant.layout},
                                {"accuracy", variant.accuracy}});
  }
  return json;
}

std::string to_text(const ProblemInfo& problem) {
  std::string text = fmt::format("{}: {}\n  parameters\n", problem.name, problem.about);
  for (const ParamInfo& param : problem.params) {
    const std::string value =
        param.follows.empty() ? format_value(problem.defaults.at(param.name)) : param.follows;
    text += fmt::format("    {:<26} {}\n", param.name + "=" + value, param.about);
    if (!param.choices.empty())
      text += fmt::format("    {:<26} one of: {}\n", "", join(param.choices, ", "));
  }
  text += "  arrays\n";
  for (const ArrayInfo& array : problem.arrays) {
    text += fmt::format("    {:<16} {:<9} {} ({})\n", array.name, role_name(array.role),
                        array.element, join(array.extents, ", "));
  }
  text += "  variants\n";
  for (const VariantInfo& variant : problem.variants) {
    text +=
        fmt::format("    {:<16} {:<9} {}\n", variant.id.shown(), variant.accuracy, variant.idea);
  }
  return text;
}

int list(const Options& options, Host& host) {
  Supervisor supervisor(host);
  Json problems = Json::array();
  std::vector<std::string> texts;
  for (ProblemInfo& selected : select(host.catalog(), options.selectors)) {
    selected.arrays = supervisor.declared(selected.name).arrays;
    problems.push_back(to_json(selected));
    texts.push_back(to_text(selected));
  }
  print_result(options.json ? dump_json({{"problems", problems}}, 2) + "\n" : join(texts, "\n"));
  return kAllWell;
}

Action define(Arguments& arguments) {
  auto options = std::make_shared<Options>();
  arguments.list("SELECTOR", "", options->selectors,
                 "problem or problem/variant, with * wildcards");
  arguments.flag("--json", options->json, "For other programs");
  return [options](const Invocation& invocation) { return list(*options, invocation.host); };
}

const RegisterSubcommand subcommand{
    {"list", "Show the problems, their parameters and arrays, and their variants",
     "  assay list\n  assay list gray_scott --json", define}};

}  // namespace
}  // namespace assay::cli::list_command
