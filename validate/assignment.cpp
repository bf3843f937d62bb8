#include "validate/assignment.hpp"

#include "core/bound_kind.hpp"
#include "device/anywhere.hpp"
#include "device/nvtx.hpp"
#include "formats/input.hpp"

namespace assay {

Workload workload_of(const Assignment& assignment) {
  const Problem& problem = find_problem(assignment.problem);
  if (!assignment.input.empty())
    return load_workload(problem, assignment.given, assignment.input, assignment.columns);
  return generate_workload(problem, assignment.params, assignment.seed);
}

bool is_solved_on_gpu(const Problem& problem, const Params& params) {
  const Solver* solver = solver_of(problem);
  return solver != nullptr && solver->works_on_gpu(params);
}

Workload workload_for_solver(const Problem& problem, const Params& params, std::uint64_t seed) {
  if (!is_solved_on_gpu(problem, params)) return generate_workload(problem, params, seed);
  Workload workload{&problem, params};
  for (const ArraySpec& spec : problem.arrays) {
    if (spec.is_input())
      workload.inputs[spec.name] =
          array_on_gpu(array_dtype(spec, params), array_shape(spec, params));
  }
  generate_into(workload, seed);
  return workload;
}

CaseResult describe_case(const Problem& problem, const RegisteredVariant& variant,
                         const Params& params) {
  const std::string id = case_id(problem, variant.id().shown(), params);
  const auto [definition, solution, workload] =
      variant.origin ? variant.origin(params) : std::array<std::string, 3>();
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
          .version = variant.version,
          .is_solution = variant.solution.has_value(),
          .origin = {definition, solution, workload}};
}

}  // namespace assay
