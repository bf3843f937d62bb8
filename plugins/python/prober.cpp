#include "plugins/python/prober.hpp"

#include <algorithm>

#include "device/anywhere.hpp"
#include "plugins/python/bridge.hpp"

namespace assay::python {
namespace {

Json json_in(const std::string& text) { return text.empty() ? Json() : Json::parse(text); }
std::string text_of(const Json& json) { return json.is_null() ? "" : dump_json(json); }

std::vector<Probe> probes_in(const Json& answer, const Probe& model) {
  std::vector<Probe> probes;
  for (const Json& one : answer.at("probes")) {
    Probe& probe = probes.emplace_back(model);
    probe.params = overlaid(model.params, params_from_json(one.at("params")));
    probe.change = text_of(one.at("change"));
    if (!one.at("manner").is_null()) probe.manner = text_of(one.at("manner"));
    probe.text = one.at("text");
    probe.advice = one.at("advice");
    probe.obstacle = one.at("obstacle");
    probe.growth = one.at("growth");
  }
  return probes;
}

class HeldQuestion final : public Question {
 public:
  HeldQuestion(std::int64_t handle, Arrays inputs) : handle_(handle), inputs_(std::move(inputs)) {}
  HeldQuestion(const HeldQuestion&) = delete;
  HeldQuestion& operator=(const HeldQuestion&) = delete;
  // NOLINTNEXTLINE(bugprone-exception-escape): dropping a handle cannot fail
  ~HeldQuestion() override { call("drop_question", {{"question", handle_}}); }

  Finding judge(const std::string& accuracy, const Arrays& outputs) override {
    const Json found = call("judge_probe", {{"question", handle_},
                                            {"accuracy", accuracy},
                                            {"outputs", buffers_json(reachable(outputs))}});
    if (found.at("void")) return {};
    const std::string reason = found.at("reason");
    return {reason.empty() ? Standing::kHolds : Standing::kFails, reason};
  }

  Arrays answer() override {
    Arrays arrays = arrays_in(call("probe_answer", {{"question", handle_}}));
    for (auto& [name, array] : arrays) array = array.clone();
    return arrays;
  }

 private:
  // Where the inputs are on the host, Python may not be able to reach the GPU.
  Arrays reachable(const Arrays& outputs) const {
    const bool on_gpu =
        std::ranges::any_of(inputs_, Borrowing::is_on_gpu, &Arrays::value_type::second);
    return on_gpu ? outputs : on_host(outputs);
  }

  std::int64_t handle_;
  Arrays inputs_;  // which Python reads
};

class ScriptProber final : public Prober {
 public:
  explicit ScriptProber(std::string key) : key_(std::move(key)) {}

  std::optional<std::vector<Probe>> list(const Workload& given, Family family,
                                         const std::vector<std::string>& axes) const override {
    const Probe model{.family = family, .params = given.params};
    return probes_in(ask("list_probes", model,
                         {{"family", family_name(family)},
                          {"inputs", buffers_json(given.inputs)},
                          {"axes", axes}}),
                     model);
  }

  std::vector<Probe> milder(const Probe& probe) const override {
    if (probe.change.empty() || !probe.axes.empty() || probe.family == Family::kLayouts) return {};
    return probes_in(ask("milder", probe, {{"change", json_in(probe.change)}}), probe);
  }

  std::optional<Probe> harsher(const Probe& probe) const override {
    if (probe.family != Family::kValues || probe.change.empty()) return std::nullopt;
    const auto probes =
        probes_in(ask("harsher", probe, {{"change", json_in(probe.change)}}), probe);
    return probes.empty() ? std::nullopt : std::optional(probes[0]);
  }

  void foresee(const Probe& huge) const override {
    ask("foresee", huge, {{"change", json_in(huge.change)}});
  }

  bool alter(const Probe& probe, Workload& copy) const override {
    return ask("alter", probe,
               {{"change", json_in(probe.change)}, {"inputs", buffers_json(copy.inputs)}})
        .at("altered");
  }

  std::unique_ptr<Question> pose(const Probe& probe, const Workload& altered) const override {
    std::vector<std::string> outputs;
    for (const ArraySpec& spec : altered.problem->arrays) {
      if (spec.is_output()) outputs.push_back(spec.name);
    }
    const Json posed = ask("pose", probe,
                           {{"change", json_in(probe.change)},
                            {"inputs", buffers_json(altered.inputs)},
                            {"outputs", outputs},
                            {"is_of_sizes", probe.family == Family::kSizes}});
    return std::make_unique<HeldQuestion>(posed.at("question"), altered.inputs);
  }

  Cost cost(const Params& params) const override {
    const Json found = ask("cost", {.params = params}, Json::object());
    return {found.at("elements"), found.at("of_arrays_alone")};
  }

 private:
  Json ask(const char* verb, const Probe& probe, Json request) const {
    request.update({{"problem", key_}, {"params", params_to_json(probe.params)}});
    return call(verb, std::move(request));
  }

  std::string key_;
};

}  // namespace

std::shared_ptr<const Prober> prober_of(const std::string& key) {
  return std::make_shared<const ScriptProber>(key);
}

}  // namespace assay::python
