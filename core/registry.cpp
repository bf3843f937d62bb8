#include "core/registry.hpp"

#include <algorithm>
#include <deque>
#include <map>
#include <ranges>
#include <set>

#include "core/bound_kind.hpp"
#include "core/error.hpp"
#include "core/format.hpp"
#include "core/register.hpp"
#include "core/settings.hpp"
#include "core/text.hpp"
#include "core/versions.hpp"
#include "core/workload.hpp"

namespace assay {
namespace {

// Deques, so that references stay valid while plug-ins add more.
struct Registry {
  std::deque<Problem> problems;
  std::deque<RegisteredVariant> variants;
  std::set<std::string> tuned_problems;
  std::map<std::string, Problem> old_problems;
};

Registry& registry() {
  static Registry instance;
  return instance;
}

std::vector<const RegisteredVariant*> entries_of(const Problem& problem, bool mutants) {
  std::vector<const RegisteredVariant*> found;
  for (const RegisteredVariant& variant : registry().variants) {
    if (variant.problem == problem.name && variant.is_mutant() == mutants)
      found.push_back(&variant);
  }
  return found;
}

// Names become parts of ids, file names and NVTX ranges.
void claim_name(std::set<std::string>& taken, std::string_view kind, const std::string& scope,
                const std::string& name, const std::string& suffix = "") {
  if (!is_plain_name(name)) {
    throw InputError(
        fmt::format("the {} name '{}{}' must be letters, digits and '_'", kind, scope, name));
  }
  if (!taken.insert(scope + name + suffix).second) {
    throw InputError(fmt::format("duplicate {} name '{}{}'", kind, scope, name));
  }
}

void check_array(const Problem& problem, const ArraySpec& array) {
  for (const Dim& dim : array.shape) {
    if (dim.is_late && (!array.is_late() || array.role != Role::kOut)) {
      throw InputError(
          fmt::format("'{}' has a late extent, so it must be a 1-D output", array.name));
    }
    if (dim.is_late || dim.param.empty()) continue;
    if (!std::holds_alternative<std::int64_t>(
            find_param(problem.params, dim.param).default_value)) {
      throw InputError(fmt::format("the extent '{}' is not an integer parameter", dim.param));
    }
  }
  if (array.element.param.empty()) return;
  const auto& choices = find_param(problem.params, array.element.param).choices;
  const auto is_type = [&](const std::string& name) {
    return dtype_named(name).has_value() || (name == "same" && !array.element.same_as.empty());
  };
  if (!array.element.same_as.empty()) find_param(problem.params, array.element.same_as);
  if (choices.empty() || !std::ranges::all_of(choices, is_type)) {
    throw InputError(fmt::format("'{}' is not a choice of element types", array.element.param));
  }
}

void check_table(const Problem& problem) {
  const TableInput& table = problem.table;
  if (table.columns.empty()) return;
  if (table.optional_columns < 0 || table.optional_columns >= std::ssize(table.columns)) {
    throw InputError("its table must have a required column");
  }
  if (std::ranges::none_of(problem.arrays, &ArraySpec::is_input)) {
    throw InputError("it reads a table, and has no input to hold it");
  }
}

void check_problem(const Problem& problem) {
  if (!problem.solve) throw InputError("it has no solve function");
  if (problem.accuracies.empty()) throw InputError("it has no accuracy class");
  if (std::ranges::none_of(problem.arrays, &ArraySpec::is_output)) {
    throw InputError("it has no output to judge");
  }
  std::set<std::string> params;
  for (const Param& param : problem.params) {
    if (!param.follows.empty() && !params.contains(param.follows)) {
      throw InputError(fmt::format("'{}' follows no earlier parameter", param.name));
    }
    claim_name(params, "parameter", "", param.name);
  }
  std::set<std::string> arrays;
  for (const ArraySpec& array : problem.arrays) {
    claim_name(arrays, "array", "", array.name);
    check_array(problem, array);
  }
  check_table(problem);
  complete_params(problem, {});
}

}  // namespace

template <>
void plugin_interface<ASSAY_INTERFACE>() {}

Register::Register(Problem problem) { registry().problems.push_back(std::move(problem)); }

Register::Register(Variant variant, Launch (*prepare)(Bind&)) {
  add_entry(std::move(variant), Side::kGpu, "", prepare);
}

Register::Register(Variant variant, CpuLaunch (*prepare)(Bind&)) {
  add_entry(std::move(variant), Side::kCpu, "", [prepare](Bind& bind) -> Launch {
    return [launch = prepare(bind)](Stream) { launch(); };
  });
}

Launch Register::owning(const void* layout, void (*destroy)(const void*)) {
  return [held = std::shared_ptr<const void>(layout, destroy)](Stream) {};
}

Launch Register::beside(Launch launch, Launch owner) {
  // The launch goes first, since it may use the layout as it does.
  return [both = std::pair(std::move(owner), std::move(launch))](Stream stream) {
    both.second(stream);
  };
}

void Register::add_entry(Variant variant, Side side, std::string layout,
                         std::function<Launch(Bind&)> prepare) {
  registry().variants.push_back(
      {std::move(variant), side, std::move(layout), "", std::move(prepare)});
}

void register_variant(RegisteredVariant variant) {
  registry().variants.push_back(std::move(variant));
}

bool registers_anything(const std::function<void()>& load, const std::string& tuning) {
  auto& [problems, variants, tuned_problems, old_problems] = registry();
  const auto known_problems = std::ssize(problems);
  const auto known_variants = std::ssize(variants);
  load();
  const bool any = std::ssize(problems) > known_problems || std::ssize(variants) > known_variants;
  for (RegisteredVariant& variant : variants | std::views::drop(known_variants)) {
    variant.from_plugin = true;
    if (tuning.empty()) continue;
    variant.tuning = tuning;
    variant.name += "[" + tuning + "]";
  }
  if (tuning.empty()) return any;
  const bool problems_alone = tuning.ends_with(kOldProblems);
  if (problems_alone) variants.resize(known_variants);
  const std::vector<Problem> added(problems.begin() + known_problems, problems.end());
  problems.resize(known_problems);
  for (const Problem& problem : added) {
    const bool known = std::ranges::count(problems, problem.name, &Problem::name) > 0;
    if (problems_alone || (known && tuning.ends_with(kOldVersion))) {
      old_problems.try_emplace(problem.name, problem);
    } else if (tuned_problems.insert(problem.name).second) {
      problems.push_back(problem);
    }
  }
  return any;
}

std::vector<const Problem*> all_problems() {
  std::vector<const Problem*> problems;
  for (const Problem& problem : registry().problems) problems.push_back(&problem);
  return problems;
}

const Problem* old_version_of(const Problem& problem) {
  const auto found = registry().old_problems.find(problem.name);
  return found == registry().old_problems.end() ? nullptr : &found->second;
}

std::vector<const RegisteredVariant*> variants_of(const Problem& problem) {
  return entries_of(problem, false);
}

std::vector<const RegisteredVariant*> mutants_of(const Problem& problem) {
  return entries_of(problem, true);
}

const Problem& find_problem(std::string_view name) {
  std::vector<std::string> names;
  for (const Problem& problem : registry().problems) {
    if (problem.name == name) return problem;
    names.push_back(problem.name);
  }
  throw InputError(
      fmt::format("unknown problem '{}'. Did you mean '{}'?", name, nearest_name(name, names)));
}

const RegisteredVariant& find_variant(const Problem& problem, std::string_view name) {
  std::vector<std::string> names;
  for (const RegisteredVariant& variant : registry().variants) {
    if (variant.problem != problem.name) continue;
    if (variant.name == name) return variant;
    if (!variant.is_mutant()) names.push_back(variant.name);
  }
  throw InputError(fmt::format("{} has no variant '{}' in this build. Did you mean '{}'?",
                               problem.name, name, nearest_name(name, names)));
}

const Accuracy& find_accuracy(const Problem& problem, std::string_view name) {
  std::vector<std::string> names;
  for (const Accuracy& accuracy : problem.accuracies) {
    if (name.empty() || accuracy.name == name || (name == kIntegerClass && accuracy.name == "f32"))
      return accuracy;
    names.push_back(accuracy.name);
  }
  throw InputError(fmt::format("{} has no accuracy class '{}'. It has: {}", problem.name, name,
                               join(names, ", ")));
}

const RegisteredVariant* baseline_of(const Problem& problem, Side side) {
  const auto variants = variants_of(problem);
  const auto found = std::ranges::find(variants, side, &RegisteredVariant::side);
  return found == variants.end() ? nullptr : *found;
}

void check_registry() {
  std::set<std::string> taken;
  for (const Problem& problem : registry().problems) {
    claim_name(taken, "problem", "", problem.name);
    with_context(fmt::format("the problem '{}'", problem.name), [&] { check_problem(problem); });
    taken.insert(problem.name + "/reference");  // `assay simulate` uses the name
  }
  for (const RegisteredVariant& variant : registry().variants) {
    const std::string tuning = variant.tuning.empty() ? "" : "[" + variant.tuning + "]";
    claim_name(taken, "variant", variant.problem + "/", variant.untuned_name(), tuning);
    with_context(fmt::format("the variant '{}'", variant.name),
                 [&] { find_accuracy(find_problem(variant.problem), variant.accuracy); });
  }
}

}  // namespace assay
