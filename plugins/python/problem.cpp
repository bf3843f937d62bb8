// A Problem whose functions are in Python.
#include <functional>
#include <memory>

#include "assay/error.hpp"
#include "core/registry.hpp"
#include "core/workload.hpp"
#include "plugins/python/bridge.hpp"
#include "plugins/python/prober.hpp"
#include "plugins/python/solver.hpp"

namespace assay::python {
namespace {

Json request_for(const std::string& key, const Params& params) {
  return {{"problem", key}, {"params", params_to_json(params)}};
}

// The types and shapes of a problem's arrays, which Python is asked for once for each workload.
class Forms {
 public:
  Forms(std::string key, const Json& declared)
      : problem_(std::move(key)), defaults_(params_from_json(declared.at("defaults"))) {
    known_[defaults_] = declared.at("forms");
  }

  ArrayForm of(const std::string& array, const Params& params) {
    Params own;
    for (const auto& [name, value] : defaults_)
      own[name] = params.contains(name) ? params.at(name) : value;
    if (!known_.contains(own)) known_[own] = call("describe", request_for(problem_, own));
    // A phase lacks the arrays of the other. Where the user's code failed it lists none, and
    // solving then says why.
    const Json& forms = known_.at(own);
    if (!forms.contains(array)) return {DType::kFloat32, {0}};
    return {dtype_in(forms.at(array)), forms.at(array).at("shape")};
  }

 private:
  std::string problem_;
  Params defaults_;
  std::map<Params, Json> known_;
};

Param param_of(const Json& declared) {
  const std::string name = declared.at("name");
  const Json& value = declared.at("default");
  if (declared.contains("choices")) return choice_param(name, declared.at("choices"));
  if (value.is_number_integer())
    return integer_param(name, value, "", value > 0 ? declared.value("least", 0.0) : -kMaxInteger);
  return real_param(name, value);
}

ArraySpec spec_of(const Json& declared, const std::shared_ptr<Forms>& forms) {
  const Role if_input = declared.at("output") ? Role::kInOut : Role::kIn;
  ArraySpec spec{declared.at("name"), declared.at("input") ? if_input : Role::kOut,
                 dtype_in(declared)};
  spec.element.param = declared.at("dtype_param");
  for (const Json& extent : declared.at("extents")) {
    Dim& dim = spec.shape.emplace_back(0);
    if (extent.is_string()) {
      dim.param = extent;
    } else {
      dim.offset = extent;
    }
  }
  spec.form = [forms, name = spec.name](const Params& params) { return forms->of(name, params); };
  return spec;
}

std::vector<ArraySpec> find_arrays(const std::string& key) {
  const Json declared = call("arrays", {{"problem", key}});
  const auto forms = std::make_shared<Forms>(key, declared);
  std::vector<ArraySpec> arrays;
  for (const Json& array : declared.at("arrays")) arrays.push_back(spec_of(array, forms));
  return arrays;
}

void generate(const std::string& key, Workload& workload, Rng& rng) {
  Json request = request_for(key, workload.params);
  request["seed"] = rng.next() >> 32U;
  request["inputs"] = buffers_json(workload.inputs);
  call("generate", request);
}

// The elements of an output that the workload lacks stay as they were allocated.
void solve_as(const Solver& solver, const char* accuracy, const Workload& workload,
              Expected& expected) {
  Expected solved = solver.whole(solver.sample(workload, accuracy));
  solved.values.merge(expected.values);
  solved.bounds.merge(expected.bounds);
  expected = std::move(solved);
}

}  // namespace

void register_problem(const Json& declared) {
  const auto sizes = [&](const char* suite) { return Sizes{declared.at("suites").at(suite)}; };
  const std::string key = declared.at("key");
  Solver solver = solver_for(key);
  solver.has_trial = declared.at("has_trial");
  const auto solve = [&](const char* accuracy) {
    return std::bind_front(solve_as, solver, accuracy);
  };
  Problem problem{
      .name = declared.at("name"),
      .about = declared.at("about"),
      .solve = solve("f32"),
      .generate = std::bind_front(generate, key),
      .judge = judge_by_answer,
      .accuracies = {{"f32", "float32 arithmetic"},
                     {"tf32", "float32 products on operands cut to TF32", solve("tf32")},
                     {"f16", "any value on the way may be held in float16", solve("f16")},
                     {"bf16", "any value on the way may be held in bfloat16", solve("bf16")}},
      .suites = {.smoke = sizes("smoke"),
                 .standard = sizes("standard"),
                 .full = sizes("full"),
                 .awkward = sizes("awkward"),
                 .sanitized = sizes("sanitized"),
                 .own_sizes = sizes("own_sizes")},
      .solve_can_time_out = true};
  for (const Json& param : declared.at("params")) problem.params.push_back(param_of(param));
  assay::register_problem({.problem = std::move(problem),
                           .find_arrays = std::bind_front(find_arrays, key),
                           .solver = solver,
                           .prober = prober_of(key)});
}

}  // namespace assay::python
