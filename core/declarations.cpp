#include "core/declarations.hpp"

#include <algorithm>
#include <cmath>

#include "assay/error.hpp"
#include "base/format.hpp"
#include "base/text.hpp"
#include "core/settings.hpp"
#include "core/workload.hpp"

namespace assay {
namespace {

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

void check_domain(const Problem& problem) {
  for (const auto& [name, domain] : problem.domain) {
    const auto array = std::ranges::find(problem.arrays, name, &ArraySpec::name);
    if (array == problem.arrays.end() || !array->is_input())
      throw InputError(fmt::format("its domain names '{}', which is no input", name));
    if (std::isunordered(domain.low, domain.high) || domain.low > domain.high)
      throw InputError(fmt::format("the domain of '{}' holds no value", name));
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

}  // namespace

// Names become parts of ids, file names and NVTX ranges.
void claim_name(std::set<std::string>& taken, std::string_view kind, const std::string& scope,
                const std::string& name, const std::string& suffix) {
  if (!is_plain_name(name)) {
    throw InputError(
        fmt::format("the {} name '{}{}' must be letters, digits and '_'", kind, scope, name));
  }
  if (!taken.insert(scope + name + suffix).second) {
    throw InputError(fmt::format("duplicate {} name '{}{}'", kind, scope, name));
  }
}

void check_problem(const Problem& problem) {
  if (!problem.solve) throw InputError("it has no solve function");
  if (problem.accuracies.empty()) throw InputError("it has no accuracy class");
  std::set<std::string> params;
  for (const Param& param : problem.params) {
    if (!param.follows.empty() && !params.contains(param.follows)) {
      throw InputError(fmt::format("'{}' follows no earlier parameter", param.name));
    }
    claim_name(params, "parameter", "", param.name);
  }
  complete_params({.params = problem.params}, {});
}

void check_arrays(const Problem& problem) {
  if (std::ranges::none_of(problem.arrays, &ArraySpec::is_output)) {
    throw InputError("it has no output to judge");
  }
  std::set<std::string> arrays;
  for (const ArraySpec& array : problem.arrays) {
    claim_name(arrays, "array", "", array.name);
    check_array(problem, array);
  }
  check_table(problem);
  check_domain(problem);
  complete_params(problem, {});
}

}  // namespace assay
