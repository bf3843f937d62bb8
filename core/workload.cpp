#include "core/workload.hpp"

#include <algorithm>
#include <cmath>

#include "assay/error.hpp"
#include "base/format.hpp"
#include "base/host_memory.hpp"
#include "base/text.hpp"
#include "core/settings.hpp"
#include "core/small_floats.hpp"

namespace assay {
namespace {

const Value& default_value(const Param& param, const Params& params) {
  return param.follows.empty() ? param.default_value : params.at(param.follows);
}

bool shapes(std::string_view param, const ArraySpec& spec) {
  return !spec.is_late() && std::ranges::count(spec.shape, param, &Dim::param) > 0;
}

void fill_uniform(Array& array, const Rng& rng) {
  const DType type = array.dtype();
#pragma omp parallel for if (array.size() > kParallelElements)
  for (std::int64_t i = 0; i < array.size(); ++i) {
    Rng element = rng.at(i);
    if (type == DType::kFloat8E8M0) {  // the product of any two would overflow
      array.set(i, std::exp2(std::floor(element.uniform(-4, 4))));
      continue;
    }
    if (dtype_bytes(type) > 1) {
      array.set(i,
                is_floating(type) ? element.uniform(-1, 1) : std::floor(element.uniform(0, 100)));
      continue;
    }
    do {
      array.data()[i] = static_cast<std::byte>(element.next() % (type == DType::kBool ? 2 : 256));
    } while (!std::isfinite(array.get(i)));
  }
}

Array poisoned(DType type, Shape shape) {
  Array array(type, std::move(shape));
  array.fill_bytes(0xFF);
  return array;
}

}  // namespace

const ArraySpec& find_array(const Problem& problem, std::string_view name) {
  const auto found = std::ranges::find(problem.arrays, name, &ArraySpec::name);
  if (found != problem.arrays.end()) return *found;
  throw std::logic_error(fmt::format("{} has no array named '{}'", problem.name, name));
}

DType array_dtype(const ArraySpec& spec, const Params& params) {
  if (spec.form) return spec.form(params).type;
  if (spec.element.param.empty()) return spec.element.type;
  const std::string& name = params.choice(spec.element.param);
  return dtype_named(name == "same" ? params.choice(spec.element.same_as) : name)
      .value_or(spec.element.type);
}

Shape array_shape(const ArraySpec& spec, const Params& params) {
  if (spec.is_late()) {
    throw std::logic_error(fmt::format("'{}' has a late extent: use late_output()", spec.name));
  }
  if (spec.form) return spec.form(params).shape;
  Shape shape;
  for (const Dim& dim : spec.shape) {
    shape.push_back(dim.offset + (dim.param.empty() ? 0 : params.integer(dim.param)));
  }
  return shape;
}

std::vector<std::string> declared_extents(const ArraySpec& spec) {
  std::vector<std::string> texts;
  for (const Dim& dim : spec.shape) {
    if (dim.param.empty()) {
      texts.push_back(std::to_string(dim.offset));
    } else {
      texts.push_back(dim.offset == 0 ? dim.param : fmt::format("{}{:+}", dim.param, dim.offset));
    }
  }
  return texts;
}

bool has_late_output(const Problem& problem) {
  return std::ranges::any_of(problem.arrays, &ArraySpec::is_late);
}

bool is_size_param(const Problem& problem, std::string_view name) {
  if (!problem.arrays.empty() && problem.arrays[0].form) {
    return std::holds_alternative<std::int64_t>(find_param(problem.params, name).default_value);
  }
  return std::ranges::any_of(problem.arrays,
                             [&](const ArraySpec& spec) { return shapes(name, spec); });
}

bool is_input_size(const Problem& problem, std::string_view name) {
  return std::ranges::any_of(
      problem.arrays, [&](const ArraySpec& spec) { return spec.is_input() && shapes(name, spec); });
}

Params complete_params(const Problem& problem, const Params& given) {
  for (const auto& [name, value] : given) find_param(problem.params, name);
  Params params;
  for (const Param& param : problem.params) {
    const auto found = given.find(param.name);
    params[param.name] =
        checked_value(param, found != given.end() ? found->second : default_value(param, params));
  }
  footprint(problem, params);  // refuses oversized shapes
  return params;
}

std::string workload_key(const Problem& problem, const Params& params) {
  std::vector<std::string> parts;
  for (const auto& [name, value] : params) {
    if (is_size_param(problem, name) ||
        value != default_value(find_param(problem.params, name), params)) {
      parts.push_back(name + "=" + format_value(value));
    }
  }
  return join(parts, "/");
}

std::string case_id(std::string_view problem, std::string_view variant, std::string_view key) {
  return fmt::format("{}/{}{}{}", problem, variant, key.empty() ? "" : "/", key);
}

std::string case_id(const Problem& problem, std::string_view variant, const Params& params) {
  return case_id(problem.name, variant, workload_key(problem, params));
}

Footprint footprint(const Problem& problem, const Params& params) {
  Footprint total;
  for (const ArraySpec& spec : problem.arrays) {
    if (spec.is_late()) continue;
    const DType type = array_dtype(spec, params);
    const auto count = static_cast<double>(element_count(array_shape(spec, params)));
    const double bytes = count * dtype_bytes(type);
    total.working_bytes += bytes;
    if (spec.is_input()) total.input_bytes += bytes;
    if (!spec.is_output()) continue;
    total.output_bytes += bytes;
    total.expected_bytes += is_floating(type) ? count * 2 * sizeof(double) : bytes;
  }
  return total;
}

Workload generate_workload(const Problem& problem, const Params& params, std::uint64_t seed) {
  Workload workload{&problem, params};
  Rng rng(Rng(seed).next());
  for (const ArraySpec& spec : problem.arrays) {
    if (!spec.is_input()) continue;
    Array array(array_dtype(spec, params), array_shape(spec, params));
    if (problem.generate) {
      array.fill_bytes(0);
    } else {
      fill_uniform(array, Rng(rng.next()));
    }
    workload.inputs[spec.name] = std::move(array);
  }
  if (problem.generate) generate_into(workload, seed);
  return workload;
}

void generate_into(Workload& workload, std::uint64_t seed) {
  Rng rng(Rng(seed).next());
  workload.problem->generate(workload, rng);
}

Workload make_decoy(const Workload& workload, std::uint64_t seed) {
  const Problem& problem = *workload.problem;
  if (problem.decoy) {
    Workload decoy = workload;
    for (auto& [name, array] : decoy.inputs) array = array.clone();
    problem.decoy(decoy);
    return decoy;
  }
  return generate_workload(problem, workload.params, ~seed);
}

void require_finite(const Workload& workload, std::string_view name) {
  const Array& array = workload.inputs.at(name);
  std::int64_t first = array.size();
#pragma omp parallel for reduction(min : first) if (array.size() > kParallelElements)
  for (std::int64_t i = 0; i < array.size(); ++i) {
    if (!std::isfinite(array.get(i))) first = std::min(first, i);
  }
  if (first == array.size()) return;
  throw InputError(fmt::format("{}{} is {}, and {} needs finite values", name,
                               format_index(array.shape(), first), array.get(first),
                               workload.problem->name));
}

Arrays allocate_outputs(const Problem& problem, const Params& params) {
  Arrays outputs;
  for (const ArraySpec& spec : problem.arrays) {
    if (!spec.is_output() || spec.is_late()) continue;
    outputs[spec.name] = poisoned(array_dtype(spec, params), array_shape(spec, params));
  }
  return outputs;
}

std::map<std::string, std::int64_t> counts_of(const Problem& problem, const Arrays& outputs) {
  std::map<std::string, std::int64_t> counts;
  for (const ArraySpec& spec : problem.arrays) {
    if (!spec.is_output()) continue;
    const Array& array = outputs.at(spec.name);
    if (spec.is_late()) counts[spec.shape[0].param] = array.size();
    if (spec.shape.empty() && !is_floating(array.dtype()) && !is_small_float(array.dtype())) {
      counts[spec.name] = array.converted(DType::kInt64).as<std::int64_t>()[0];
    }
  }
  return counts;
}

}  // namespace assay
