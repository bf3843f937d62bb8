// The judge, for assay.assert_close().
#include "validate/judge.hpp"
#include "base/host_memory.hpp"
#include "plugins/python/bridge.hpp"

namespace assay::python {
namespace {

Arrays copies_of(const Json& buffers) {
  Arrays arrays;
  for (const auto& named : buffers.items()) {
    Array& array = arrays[named.key()] = Array(dtype_in(named.value()), named.value().at("shape"));
    parallel_copy(array.data(), address_in(named.value()), array.bytes());
  }
  return arrays;
}

Verdict judge_request(const Json& request) {
  Problem problem;
  for (const auto& named : request.at("types").items()) {
    problem.arrays.push_back({named.key(), Role::kOut, dtype_in({{"dtype", named.value()}})});
  }
  const Expected expected{.values = copies_of(request.at("values")),
                          .bounds = copies_of(request.at("bounds"))};
  return judge_elements({&problem, {}, copies_of(request.at("inputs"))}, expected,
                        copies_of(request.at("outputs")));
}

}  // namespace

// The answer stays valid until this thread's next call.
extern "C" const char* assay_judge(const char* request) {
  thread_local std::string answer;
  try {
    const Verdict verdict = judge_request(Json::parse(request));
    answer = dump_json({{"status", status_name(verdict.status)},
                        {"reason", verdict.reason},
                        {"bound_used", std::min(verdict.bound_used, 1e300)}});
  } catch (const std::exception& error) {
    answer = dump_json({{"status", "unjudged"}, {"reason", error.what()}, {"bound_used", 0}});
  }
  return answer.c_str();
}

}  // namespace assay::python
