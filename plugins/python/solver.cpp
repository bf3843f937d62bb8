#include "plugins/python/solver.hpp"

#include <cmath>

#include "core/workload.hpp"
#include "device/anywhere.hpp"
#include "plugins/python/bridge.hpp"
#include "validate/work_json.hpp"

namespace assay::python {
namespace {

constexpr const char* kHandle = "handle";

// Python keeps the answer, and may read the inputs, for as long as this array lives.
Array holding(std::int64_t handle, const Arrays& inputs) {
  const std::shared_ptr<std::int64_t> held(new std::int64_t(handle), [inputs](const auto* number) {
    call("forget", {{"answer", *number}});
    delete number;
  });
  return Borrowing::array(DType::kInt64, {}, {held, reinterpret_cast<std::byte*>(held.get())},
                          false);
}

Json request_about(const Expected& expected) {
  return {{"answer", expected.evidence.at(kHandle).as<std::int64_t>()[0]}};
}

// Where the answer is on the host, Python may not be able to reach the GPU.
Arrays within_reach(const Expected& expected, const Arrays& outputs) {
  return expected.evidence.contains(kSolvedOnGpu) ? outputs : on_host(outputs);
}

void copy_elements(Expected& expected, bool whole) {
  Json request = request_about(expected);
  request["whole"] = whole;
  const Json lent = call("elements", request);
  for (const auto& [name, array] : arrays_in(lent.at("values")))
    expected.values[name] = array.clone();
  for (const auto& [name, array] : arrays_in(lent.at("bounds")))
    expected.bounds[name] = array.clone();
}

Expected sample(const std::string& key, const Workload& workload, const std::string& accuracy) {
  std::vector<std::string> outputs;
  for (const ArraySpec& spec : workload.problem->arrays) {
    if (spec.is_output()) outputs.push_back(spec.name);
  }
  const Json solved = call("solve", {{"problem", key},
                                     {"outputs", outputs},
                                     {"params", params_to_json(workload.params)},
                                     {"accuracy", accuracy},
                                     {"inputs", buffers_json(workload.inputs)}});
  Expected expected{.unjudged = solved.value("unjudged", "")};
  if (!expected.unjudged.empty()) return expected;
  expected.evidence[kHandle] = holding(solved.at("answer"), workload.inputs);
  if (solved.at("on_gpu")) expected.evidence[kSolvedOnGpu] = {};
  if (solved.at("has_own_check")) expected.evidence[kHasOwnCheck] = {};
  for (const auto& named : solved.at("resolution").items())
    expected.evidence[kResolutionOf + named.key()] = Array::of<double>({}, {named.value()});
  expected.plain_tolerance = solved.at("plain_tolerance");
  expected.kind =
      std::map<std::string, BoundKind>{{"worst-case", BoundKind::kWorstCase},
                                       {"statistical", BoundKind::kStatistical},
                                       {"calibrated", BoundKind::kCalibrated}}[solved.at("kind")];
  expected.work = work_from_json(solved.at("work"));
  copy_elements(expected, false);
  return expected;
}

Expected whole(Expected expected) {
  if (expected.unjudged.empty()) copy_elements(expected, true);
  return expected;
}

std::string explain(const Expected& expected, const Arrays& outputs, const std::string& reason) {
  Json request = request_about(expected);
  const Arrays reachable = within_reach(expected, outputs);
  request.update({{"outputs", buffers_json(reachable)}, {"reason", reason}});
  return call("explain", request).at("reason");
}

}  // namespace

Solver solver_for(const std::string& key) {
  const auto works_on_gpu = [key](const Params& params) -> bool {
    return call("side", {{"problem", key}, {"params", params_to_json(params)}}).at("on_gpu");
  };
  return {works_on_gpu, std::bind_front(sample, key), whole, explain};
}

Verdict judge_by_answer(const Workload& /*workload*/, const Expected& expected,
                        const Arrays& outputs) {
  Json request = request_about(expected);
  const Arrays reachable = within_reach(expected, outputs);
  request["outputs"] = buffers_json(reachable);
  const Json verdict = call("judge", request);
  const auto size = [&](const char* name) {
    const double value = verdict.value(name, 0.0);
    return value == std::numeric_limits<double>::max() ? HUGE_VAL : value;
  };
  return {status_named(verdict.at("status").get<std::string>()).value_or(Status::kUnjudged),
          verdict.at("reason"),
          size("bound_used"),
          size("max_abs_error"),
          size("max_ulp_error"),
          verdict.value("unchecked", std::int64_t{0})};
}

}  // namespace assay::python
