#include "worker/catalog.hpp"

#include "assay/error.hpp"
#include "base/format.hpp"
#include "base/text.hpp"
#include "core/bound_kind.hpp"

namespace assay {

const ProblemInfo& Catalog::named(const std::string& name) const {
  std::vector<std::string> names;
  for (const ProblemInfo& problem : problems) {
    if (problem.name == name) return problem;
    names.push_back(problem.name);
  }
  throw InputError(
      fmt::format("unknown problem '{}'. Did you mean '{}'?", name, nearest_name(name, names)));
}

ProblemInfo info_of(const Problem& problem) {
  ProblemInfo info{
      .name = problem.name, .about = problem.about, .defaults = complete_params(problem, {})};
  for (const Param& param : problem.params)
    info.params.push_back({param.name, param.about, param.choices, param.follows});
  for (const ArraySpec& array : problem.arrays) {
    const Element& element = array.element;
    info.arrays.push_back(
        {array.name, array.role,
         element.param.empty() ? std::string(dtype_name(element.type)) : element.param,
         !element.param.empty(), declared_extents(array)});
  }
  for (const RegisteredVariant* variant : variants_of(problem)) {
    const Accuracy& accuracy = find_accuracy(problem, variant->accuracy);
    info.variants.push_back({variant->id(), variant->idea, variant->side, variant->layout,
                             class_name(problem, accuracy, info.defaults),
                             &accuracy == problem.accuracies.data(), variant->tuned,
                             variant->declines != nullptr, variant->solution.has_value()});
  }
  for (const RegisteredVariant* mutant : mutants_of(problem)) info.mutants.push_back(mutant->id());
  return info;
}

}  // namespace assay
