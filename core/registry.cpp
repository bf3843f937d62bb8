#include "core/registry.hpp"

#include <algorithm>
#include <deque>
#include <map>
#include <utility>

#include "assay/error.hpp"
#include "assay/register.hpp"
#include "base/format.hpp"
#include "base/text.hpp"
#include "core/bound_kind.hpp"
#include "core/declarations.hpp"

namespace assay {
namespace {

// Deques, so that references stay valid while plug-ins add more.
struct Registry {
  std::deque<RegisteredProblem> problems;
  std::map<std::string, RegisteredProblem, std::less<>> old_problems;
  std::deque<RegisteredVariant> variants;
  // Of the register_as() that is running.
  VariantId origin;
  Registered added;
};

bool is_passing = false;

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

RegisteredProblem* entry_or_null(std::string_view name) {
  for (RegisteredProblem& entry : registry().problems) {
    if (entry.problem.name == name) return &entry;
  }
  return nullptr;
}

const RegisteredProblem* entry_of(const Problem& problem) {
  const RegisteredProblem* current = entry_or_null(problem.name);
  if (current != nullptr && &current->problem == &problem) return current;
  const auto old = registry().old_problems.find(problem.name);
  return old != registry().old_problems.end() ? &old->second : nullptr;
}

RegisteredProblem& entry_named(std::string_view name) {
  if (RegisteredProblem* found = entry_or_null(name)) return *found;
  std::vector<std::string> names;
  for (const Problem* problem : all_problems()) names.push_back(problem->name);
  throw InputError(
      fmt::format("unknown problem '{}'. Did you mean '{}'?", name, nearest_name(name, names)));
}

const Problem& with_arrays(RegisteredProblem& entry) {
  if (!entry.find_arrays) return entry.problem;
  with_context(fmt::format("the problem '{}'", entry.problem.name), [&] {
    entry.problem.arrays = entry.find_arrays();
    check_arrays(entry.problem);
  });
  entry.find_arrays = nullptr;
  return entry.problem;
}

}  // namespace

template <>
void plugin_interface<ASSAY_INTERFACE>() {}

Register::Register(Problem problem) { register_problem({std::move(problem)}); }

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
  register_variant({std::move(variant), side, std::move(layout), std::move(prepare)});
}

void register_problem(RegisteredProblem problem) {
  auto& [problems, old_problems, variants, origin, added] = registry();
  added.any = true;
  problem.may_repeat = origin != VariantId{};
  const RegisteredProblem* known = entry_or_null(problem.problem.name);
  if (origin.version == Version::kOldProblems ||
      (known != nullptr && origin.version == Version::kOld)) {
    const auto [entry, is_first] = old_problems.try_emplace(problem.problem.name, problem);
    if (is_first) added.problems.push_back(&entry->second);
  } else if (known == nullptr || !known->may_repeat || !problem.may_repeat) {
    added.problems.push_back(&problems.emplace_back(std::move(problem)));
  }
}

void register_variant(RegisteredVariant variant) {
  auto& [problems, old_problems, variants, origin, added] = registry();
  added.any = true;
  if (origin.version == Version::kOldProblems) return;
  if (variant.tuning.empty()) variant.tuning = origin.tuning;
  variant.version = origin.version;
  added.variants.push_back(&variants.emplace_back(std::move(variant)));
}

Registered register_as(const std::string& tuning, Version version,
                       const std::function<void()>& load) {
  registry().origin = {"", tuning, version};
  registry().added = {};
  load();
  registry().origin = {};
  return std::exchange(registry().added, {});
}

PassingRegistration::PassingRegistration()
    : problems_(registry().problems.size()), variants_(registry().variants.size()) {
  is_passing = true;
}

PassingRegistration::~PassingRegistration() {
  is_passing = false;
  registry().problems.resize(problems_);
  registry().variants.resize(variants_);
  registry().added = {};
}

std::vector<const Problem*> all_problems() {
  std::vector<const Problem*> problems;
  for (const RegisteredProblem& entry : registry().problems) problems.push_back(&entry.problem);
  return problems;
}

const Problem* old_version_of(const Problem& problem) {
  const auto found = registry().old_problems.find(problem.name);
  return found == registry().old_problems.end() ? nullptr : &with_arrays(found->second);
}

std::string code_of(const Problem& problem) {
  const RegisteredProblem* entry = entry_of(problem);
  return entry != nullptr ? entry->code : "";
}

std::shared_ptr<const Prober> own_prober_of(const Problem& problem) {
  const RegisteredProblem* entry = entry_of(problem);
  return entry != nullptr ? entry->prober : nullptr;
}

const Solver* solver_of(const Problem& problem) {
  const RegisteredProblem* entry = entry_of(problem);
  return entry != nullptr && entry->solver ? &*entry->solver : nullptr;
}

std::vector<const RegisteredVariant*> variants_of(const Problem& problem) {
  return entries_of(problem, false);
}

std::vector<const RegisteredVariant*> mutants_of(const Problem& problem) {
  return entries_of(problem, true);
}

const Problem& find_problem(std::string_view name) { return with_arrays(entry_named(name)); }

const KnownVariant& find_variant(const Problem& problem, std::string_view name) {
  return variant_with(problem, {std::string(name)});
}

const RegisteredVariant& variant_with(const Problem& problem, const VariantId& id) {
  std::vector<std::string> names;
  for (const RegisteredVariant& variant : registry().variants) {
    if (variant.problem != problem.name) continue;
    if (variant.id() == id) return variant;
    if (!variant.is_mutant()) names.push_back(variant.id().shown());
  }
  throw InputError(fmt::format("{} has no variant '{}' in this build. Did you mean '{}'?",
                               problem.name, id.shown(), nearest_name(id.shown(), names)));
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

void check_registry() {
  std::set<std::string> taken;
  for (const RegisteredProblem& entry : registry().problems) {
    const Problem& problem = entry.problem;
    claim_name(taken, "problem", "", problem.name);
    with_context(fmt::format("the problem '{}'", problem.name), [&] {
      check_problem(problem);
      if (!entry.find_arrays) check_arrays(problem);
    });
    if (!is_passing) taken.insert(problem.name + "/reference");  // `assay simulate` uses the name
  }
  for (const RegisteredVariant& variant : registry().variants) {
    const std::string suffix =
        variant.id() == VariantId{variant.name}
            ? ""
            : fmt::format(" {} {}", variant.tuning, static_cast<int>(variant.version));
    claim_name(taken, "variant", variant.problem + "/", variant.name, suffix);
    with_context(fmt::format("the variant '{}'", variant.name), [&] {
      find_accuracy(entry_named(variant.problem).problem, variant.accuracy);
      check_assumptions(variant.assumes);
    });
  }
}

}  // namespace assay
