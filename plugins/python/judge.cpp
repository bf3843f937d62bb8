// The judge, for the pieces that the Python package hands it.
#include "validate/judge.hpp"
#include "assay/error.hpp"
#include "device/anywhere.hpp"
#include "plugins/python/bridge.hpp"

namespace assay::python {
namespace {

Piece piece_in(const Json& request) {
  const Json& place = request.at("place");
  return {array_in(request.at("output")),
          array_in(request.at("values")),
          request.contains("bounds") ? array_in(request.at("bounds")) : Array(),
          {},
          {row_width(request.at("shape")), place.at("run"), place.at("stride"), place.at("offset")},
          true};
}

Json judging_step(const Json& request, Judgement& judgement) {
  const std::string step = request.at("step");
  if (step == "try_gpu") array_digest(array_on_gpu(DType::kInt64, {1}));
  if (step == "begin") judgement = {};
  if (step == "add")
    judgement.add(request.at("name"), dtype_in(request), request.at("shape"), piece_in(request));
  if (step != "end") return Json::object();
  const Verdict verdict = judgement.verdict(
      arrays_in(request.at("inputs")),
      {.values = arrays_in(request.at("values")), .bounds = arrays_in(request.at("bounds"))},
      "are named by the problem's unspecified=");
  constexpr double kLargest = std::numeric_limits<double>::max();  // JSON has no infinity
  return {{"status", status_name(verdict.status)},
          {"reason", verdict.reason},
          {"bound_used", std::min(verdict.bound_used, kLargest)},
          {"max_abs_error", std::min(verdict.max_abs_error, kLargest)},
          {"max_ulp_error", std::min(verdict.max_ulp_error, kLargest)},
          {"unchecked", verdict.unchecked}};
}

}  // namespace

// The answer stays valid until this thread's next call.
extern "C" const char* assay_judge(const char* request) {
  thread_local Judgement judgement;
  thread_local std::string answer;
  try {
    answer = dump_json(judging_step(Json::parse(request), judgement));
  } catch (const std::exception& error) {
    answer = dump_json({{"error", error.what()}});
  }
  return answer.c_str();
}

}  // namespace assay::python
