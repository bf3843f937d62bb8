#include "reports/trace.hpp"

#include <cmath>
#include <limits>

#include "formats/json.hpp"

namespace assay {
namespace {

constexpr double kMsPerS = 1e3;

// Of the statuses that both projects have. Empty where none fits.
std::string_view trace_status(const CaseResult& result) {
  switch (result.verdict.status) {
    case Status::kPass:
      return result.timed() ? "PASSED" : "";
    case Status::kWrong:
      if (result.mishap == Mishap::kWrongShape) return "INCORRECT_SHAPE";
      return result.mishap == Mishap::kWrongType ? "INCORRECT_DTYPE" : "INCORRECT_NUMERICAL";
    case Status::kCrashed:
      return result.mishap == Mishap::kDidNotLoad ? "COMPILE_ERROR" : "RUNTIME_ERROR";
    case Status::kTimeout:
      return "TIMEOUT";
    default:
      return "";
  }
}

// assay measures no relative error, so that key is left out.
Json trace_correctness(const CaseResult& result) {
  Json json = Json::object();
  if (!result.compared) return json;
  const auto finite = [](double x) { return std::fmin(x, std::numeric_limits<double>::max()); };
  json["max_absolute_error"] = finite(result.verdict.max_abs_error);
  json["extra"] = {{"bound_used", finite(result.verdict.bound_used)},
                   {"bound_kind", result.bound_kind}};
  return json;
}

Json trace_performance(const Entry& entry) {
  const double latency_ms = entry.result->time_s * kMsPerS;
  Json json{{"latency_ms", latency_ms}};
  if (const auto& speedup = entry.figures.speedup;
      speedup && entry.result->baseline != entry.result->variant) {
    json["reference_latency_ms"] = latency_ms * speedup->ratio;
    json["speedup_factor"] = speedup->ratio;
  }
  return json;
}

Json trace_environment(const Context& context, const CaseResult& result) {
  Json libraries{{"assay", context.version}};
  for (const char* name : {"python", "torch", "triton"}) {
    if (context.details.contains(name)) libraries[name] = context.details.at(name);
  }
  return {{"hardware", result.on_gpu ? context.device : context.cpu}, {"libs", libraries}};
}

Json trace_record(const Entry& entry, std::string_view status) {
  const CaseResult& result = *entry.result;
  Json evaluation{{"status", status},
                  {"environment", trace_environment(*entry.context, result)},
                  {"timestamp", entry.context->date},
                  {"log", result.verdict.reason},
                  {"correctness", nullptr},
                  {"performance", nullptr}};
  const bool has_values = result.verdict.status == Status::kWrong &&
                          result.mishap != Mishap::kWrongShape &&
                          result.mishap != Mishap::kWrongType;
  if (result.timed() || has_values) evaluation["correctness"] = trace_correctness(result);
  if (result.timed()) evaluation["performance"] = trace_performance(entry);
  return {{"writer", "assay"},
          {"definition", result.origin.definition},
          {"solution", result.origin.solution},
          {"workload", parse_json(result.origin.workload, "the workload of " + result.id)},
          {"evaluation", evaluation}};
}

}  // namespace

Traces traces_of(const Report& report) {
  Traces traces;
  for (const Entry& entry : report.entries) {
    if (entry.result->origin.workload.empty()) continue;
    const std::string_view status = trace_status(*entry.result);
    if (status.empty()) {
      ++traces.left_out;
    } else {
      traces.lines += dump_json(trace_record(entry, status)) + "\n";
    }
  }
  return traces;
}

}  // namespace assay
