#include "validate/old_reference.hpp"

#include <algorithm>

#include "assay/error.hpp"
#include "base/format.hpp"
#include "core/bound_kind.hpp"
#include "core/registry.hpp"
#include "core/workload.hpp"
#include "device/anywhere.hpp"
#include "results/reference_change.hpp"
#include "validate/assignment.hpp"

namespace assay {
namespace {

bool same_array(const ArraySpec& first, const ArraySpec& second, const Params& params) {
  return first.name == second.name && first.role == second.role &&
         first.is_late() == second.is_late() &&
         array_dtype(first, params) == array_dtype(second, params) &&
         (first.is_late() || array_shape(first, params) == array_shape(second, params));
}

// What makes it another job; empty if nothing does.
std::string difference(const Problem& old, const Workload& workload) {
  const Problem& current = *workload.problem;
  const Params& params = workload.params;
  for (const Param& param : old.params) {
    if (!params.contains(param.name))
      return "the problem no longer has the parameter " + param.name;
  }
  if (!std::ranges::is_permutation(old.arrays, current.arrays,
                                   [&](const ArraySpec& first, const ArraySpec& second) {
                                     return same_array(first, second, params);
                                   }))
    return "the problem has other arrays";
  const auto launches = [&](const Problem& one) { return one.launches ? one.launches(params) : 1; };
  return launches(old) == launches(current) ? "" : "the problem has another number of launches";
}

}  // namespace

bool OldReference::knows(const std::string& accuracy) const {
  return key &&
         std::ranges::count(key->workload().problem->accuracies,
                            accuracy == kIntegerClass ? "f32" : accuracy, &Accuracy::name) > 0;
}

bool OldReference::would_fail(const std::string& accuracy, const Arrays& outputs) const {
  return is_alike && knows(accuracy) && key->workload().problem->judge &&
         key->judge(accuracy, outputs).status == Status::kWrong;
}

OldReference old_reference_for(AnswerKey& current, bool store) {
  try {
    const Problem* old = old_version_of(*current.workload().problem);
    if (old == nullptr || !current.expected_for().unjudged.empty()) return {};
    if (std::string what = difference(*old, current.workload()); !what.empty())
      return {nullptr, std::move(what)};
    Workload workload = current.workload();
    workload.problem = old;
    if (!is_solved_on_gpu(*old, workload.params)) workload.inputs = on_host(workload.inputs);
    auto key = std::make_unique<AnswerKey>(std::move(workload), store);
    const bool is_alike = are_alike(key->mark_for(), current.mark_for());
    return {std::move(key), "", is_alike};
  } catch (const MachineError&) {
    throw;
  } catch (const std::exception& error) {
    return {nullptr, fmt::format("the old reference cannot take the workload: {}", error.what())};
  }
}

}  // namespace assay
