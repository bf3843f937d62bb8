// A variant that is a Python function, of a problem in either language.
#include <memory>

#include "assay/error.hpp"
#include "base/cache_folder.hpp"
#include "base/format.hpp"
#include "core/registry.hpp"
#include "core/strided.hpp"
#include "core/workload.hpp"
#include "plugins/python/bridge.hpp"
#include "validate/bound_memory.hpp"
#include "validate/diagnosis.hpp"

namespace assay::python {
namespace {

class Prepared {
 public:
  Prepared(const Json& key, const Problem& problem, BoundMemory& memory) : memory_(memory) {
    const Params& params = memory.params();
    Json request{{"key", key}, {"params", params_to_json(params)}};
    const Json needs = call("needs", request);
    Json arrays = Json::array();
    for (const ArraySpec& spec : problem.arrays) {
      const DType type = array_dtype(spec, params);
      Json array = buffer_json(nullptr, type, {-1});
      if (spec.is_late()) {
        targets_[spec.name] = memory.late_output<std::byte>(spec.name);
      } else if (needs.at("strides").contains(spec.name)) {
        const Shape strides = needs.at("strides").at(spec.name);
        array = buffer_json(memory.packed<std::byte>(strided_packing(spec, params, strides)), type,
                            array_shape(spec, params));
        array["strides"] = strides;
      } else {
        auto* data = memory.array<std::byte>(spec.name);
        array = buffer_json(data, type, array_shape(spec, params));
        targets_[spec.name] = [data](std::int64_t) { return data; };
      }
      array.update({{"name", spec.name}, {"input", spec.is_input()}, {"output", spec.is_output()}});
      arrays.push_back(array);
    }
    request.update({{"arrays", arrays},
                    {"gpu", memory.executor().gpu_index()},
                    {"for_probe", memory.placement().has_other_sizes}});
    handle_ = call("prepare", request).at("handle");
    memory.let_destroy(needs.at("destroys"), [](const std::string& input) {
      return fmt::format(". If it may, add to the variant: destroys=[\"{}\"]", input);
    });
    if (!needs.at("lead_in")) return;
    memory.before_each_launch([this] {
      arrange();
      call("lead_in", {{"handle", handle_}});
    });
  }
  Prepared(const Prepared&) = delete;
  Prepared& operator=(const Prepared&) = delete;
  // NOLINTNEXTLINE(bugprone-exception-escape): dropping a handle cannot fail
  ~Prepared() { call("drop", {{"handle", handle_}}); }

  void run() const {
    if (!memory_.has_lead_in()) arrange();
    launch(handle_);
  }

  // Copies what the function returned to the outputs. A framework's allocator will hand the same
  // memory to the next launch, so it is then poisoned, or a returned torch.empty would hold the
  // right answer.
  void gather() {
    Executor& executor = memory_.executor();
    const Json returned = call("gather", {{"handle", handle_}});
    for (const Json& output : returned.at("outputs")) {
      const std::int64_t count = element_count(output.at("shape"));
      std::byte* target = targets_.at(output.at("name"))(count);
      if (target != address_in(output))
        executor.copy(target, address_in(output), count * dtype_bytes(dtype_in(output)));
    }
    if (!returned.at("outputs").empty()) memory_.note_returned_outputs();
    const Poison poison = poison_of_launch(gathered_++ / 2);  // every second launch is on the decoy
    for (const Json& block : returned.at("blocks")) {
      const DType type = dtype_in(block);
      const Region region{address_in(block), element_count(block.at("shape")) * dtype_bytes(type)};
      if (memory_.holds(region)) continue;
      executor.fill(address_in(block), poison_byte(poison, is_floating(type), dtype_bytes(type)),
                    region.bytes);
    }
    call("release", {{"handle", handle_}});
  }

 private:
  void arrange() const {
    if (!memory_.manner().empty())
      call("arrange", {{"handle", handle_}, {"manner", Json::parse(memory_.manner())}});
  }

  BoundMemory& memory_;
  std::map<std::string, std::function<std::byte*(std::int64_t)>>
      targets_;  // given the number of elements
  std::int64_t handle_ = 0;
  std::size_t gathered_ = 0;
};

Launch prepare(const Json& key, const std::string& problem_name, Bind& bind) {
  const Problem& problem = find_problem(problem_name);
  auto& memory = dynamic_cast<BoundMemory&>(bind);
  const auto prepared = std::make_shared<Prepared>(key, problem, memory);
  // Each of several launches must find the outputs of the one before.
  if (problem.launches && problem.launches(bind.params()) > 1) {
    return [prepared](Stream) {
      prepared->run();
      prepared->gather();
    };
  }
  memory.after_each_launch([own = prepared.get()] { own->gather(); });
  return [prepared](Stream) { prepared->run(); };
}

// A mistake in what it says of itself is kept for its own cases, and taken out of the `variant`.
Solution solution_of(const Json& key, Variant& variant) {
  std::string mistake;
  try {
    check_assumptions(variant.assumes);
  } catch (const InputError& error) {
    mistake = error.what();
    variant.assumes.clear();
  }
  const auto load = [key, mistake](int gpu) {
    if (!mistake.empty()) throw InputError(mistake);
    const std::string folder = cache_folder("solutions").value_or("");
    call("load_solution", {{"key", key}, {"gpu", gpu}, {"cache", folder}});
  };
  return {load, [key](const Params& params, int gpu) -> bool {
            return call("operations",
                        {{"key", key}, {"params", params_to_json(params)}, {"gpu", gpu}})
                .at("only_of_reference");
          }};
}

}  // namespace

void register_variant(const Json& declared) {
  Variant variant{.problem = declared.at("problem"),
                  .name = declared.at("name"),
                  .idea = declared.at("idea"),
                  .accuracy = declared.at("accuracy"),
                  .default_stream = true,
                  .assumes = declared.at("assumes")};
  std::optional<Solution> solution;
  if (declared.at("is_solution")) solution = solution_of(declared.at("key"), variant);
  const auto bound = [key = declared.at("key"), problem = variant.problem, solution](Bind& bind) {
    if (solution) solution->load(dynamic_cast<BoundMemory&>(bind).executor().gpu_index());
    return prepare(key, problem, bind);
  };
  const Side side = declared.at("device") == "cpu" ? Side::kCpu : Side::kGpu;
  RegisteredVariant registered{
      {variant, side, "python", bound}, declared.at("tuning"), Version::kBoth, true, solution};
  if (declared.at("has_origin")) {
    registered.origin = [key = declared.at("key")](const Params& params) {
      return call("origin", {{"key", key}, {"params", params_to_json(params)}})
          .at("origin")
          .get<std::array<std::string, 3>>();
    };
  }
  assay::register_variant(std::move(registered));
}

}  // namespace assay::python
