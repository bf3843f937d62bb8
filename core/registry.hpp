// The problems and variants that this process knows, in the order in which they registered.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "core/problem.hpp"
#include "core/variant.hpp"

namespace assay {

struct RegisteredVariant : Variant {
  Side side = Side::kGpu;
  std::string layout;
  std::string tuning;  // the settings that --tune compiled it with
  std::function<Launch(Bind&)> prepare;
  bool from_plugin = false;

  std::string untuned_name() const {
    return tuning.empty() ? name : name.substr(0, name.find('['));
  }
  // Empty if it takes the workload.
  std::string why_declined(const Params& params) const { return declines ? declines(params) : ""; }
  bool is_mutant() const { return !caught_on.empty(); }
};

// Runs `load`, which registers things, and says whether it did. With a `tuning` such as
// "BLOCK=128", its variants get that in brackets after their names, and it may repeat a tuned
// problem. Under the old version's label, a problem that is known already becomes its old version.
bool registers_anything(const std::function<void()>& load, const std::string& tuning);

// For what Register cannot take: a function that is made at run time.
void register_variant(RegisteredVariant variant);

std::vector<const Problem*> all_problems();
// The problem as the OLD of `assay ab` has it; null if that is the same one.
const Problem* old_version_of(const Problem& problem);
std::vector<const RegisteredVariant*> variants_of(const Problem& problem);  // without mutants
std::vector<const RegisteredVariant*> mutants_of(const Problem& problem);

// These throw InputError, suggesting the nearest name. Mutants are found too.
const Problem& find_problem(std::string_view name);
const RegisteredVariant& find_variant(const Problem& problem, std::string_view name);
// An empty name is the problem's first class.
const Accuracy& find_accuracy(const Problem& problem, std::string_view name);

// The first variant on `side`, which speed-ups are measured against; null if there is none.
const RegisteredVariant* baseline_of(const Problem& problem, Side side);

// Registration cannot throw, because it runs while a library loads. This throws InputError for a
// duplicate or malformed name, or for a declaration that refers to something unknown.
void check_registry();

}  // namespace assay
