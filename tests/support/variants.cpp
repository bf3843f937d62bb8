#include "tests/support/variants.hpp"

#include <cstdlib>
#include <memory>

#include "assay/error.hpp"
#include "core/settings.hpp"
#include "core/workload.hpp"
#include "device/gpus.hpp"
#include "validate/judge.hpp"
#include "validate/trial.hpp"

namespace assay::testing {
namespace {

Executor& executor_for(Side side) {
  if (side == Side::kCpu) {
    static const auto host = make_host_executor();
    return *host;
  }
  // Never destroyed: the CUDA runtime may have shut down by then.
  static Executor* const gpu =
      make_gpu_executor(choose_gpu(survey_gpus(), "").value_or(Gpu{}).index).release();
  return *gpu;
}

}  // namespace

const std::string& no_gpu_reason() {
  static const std::string reason = survey_gpus().why_none;
  return reason;
}

bool gpu_is_required() {
  const char* value = std::getenv("ASSAY_REQUIRE_GPU");
  return value != nullptr && *value != '\0' && std::string_view(value) != "0";
}

Workload workload_of(std::string_view problem, std::string_view settings) {
  const Problem& found = find_problem(problem);
  return generate_workload(found, complete_params(found, sweep(found.params, settings).at(0)));
}

Arrays run_variant(const RegisteredVariant& variant, const Workload& workload,
                   const Expected* expected) {
  if (const auto reason = variant.why_declined(workload.params); !reason.empty()) {
    throw Unsupported(reason);
  }
  Workspace workspace(workload, workload,
                      expected != nullptr ? expected->capacity : late_capacities(workload));
  return launch_once(variant, executor_for(variant.side), workspace);
}

Verdict judge_variant(const RegisteredVariant& variant, const Workload& workload,
                      const Expected* expected) {
  const Expected own =
      for_accuracy(workload, expected != nullptr ? *expected : solve_workload(workload),
                   find_accuracy(*workload.problem, variant.accuracy));
  try {
    return judge_outputs(workload, own, run_variant(variant, workload, &own));
  } catch (const Misbehaviour& error) {
    return {Status::kWrong, error.what()};
  }
}

::testing::AssertionResult passes(const RegisteredVariant& variant, const Workload& workload,
                                  const Expected* expected) {
  const Verdict verdict = judge_variant(variant, workload, expected);
  if (verdict.status == Status::kPass && verdict.bound_used <= 0.5) {
    return ::testing::AssertionSuccess();
  }
  return ::testing::AssertionFailure() << case_id(*workload.problem, variant.name, workload.params)
                                       << " is " << status_name(verdict.status) << " and uses "
                                       << verdict.bound_used << " of its bound. " << verdict.reason;
}

}  // namespace assay::testing
