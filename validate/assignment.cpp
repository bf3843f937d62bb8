#include "validate/assignment.hpp"

#include "core/bound_kind.hpp"
#include "device/nvtx.hpp"
#include "formats/input.hpp"

namespace assay {

Workload workload_of(const Assignment& assignment) {
  const Problem& problem = find_problem(assignment.problem);
  if (!assignment.input.empty())
    return load_workload(problem, assignment.given, assignment.input, assignment.columns);
  return generate_workload(problem, assignment.params, assignment.seed);
}

CaseResult describe_case(const Problem& problem, const RegisteredVariant& variant,
                         const Params& params) {
  const std::string id = case_id(problem, variant.id().shown(), params);
  return {.id = id,
          .problem = problem.name,
          .variant = variant.id().shown(),
          .params = params,
          .idea = variant.idea,
          .layout = variant.layout,
          .accuracy = class_name(problem, find_accuracy(problem, variant.accuracy), params),
          .on_gpu = variant.side == Side::kGpu,
          .nvtx_range = nvtx_name(id) + (variant.version == Version::kOld ? "_old" : ""),
          .tuning = variant.tuning,
          .version = variant.version};
}

}  // namespace assay
