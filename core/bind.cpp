#include "assay/bind.hpp"

#include <stdexcept>

#include "base/format.hpp"
#include "base/host_memory.hpp"
#include "core/small_floats.hpp"
#include "core/whole_array.hpp"
#include "core/workload.hpp"

namespace assay {
namespace {

void copy_strided(DType type, std::int64_t count, const std::byte* from, std::int64_t from_stride,
                  std::byte* to, std::int64_t to_stride) {
  visit_any_dtype(type, [&]<class T>(T) {
    const auto* source = reinterpret_cast<const T*>(from);
    auto* target = reinterpret_cast<T*>(to);
#pragma omp parallel for if (count > kParallelElements)
    for (std::int64_t i = 0; i < count; ++i) target[i * to_stride] = source[i * from_stride];
  });
}

}  // namespace

void Bind::require_type(std::string_view name, std::optional<DType> type) const {
  const DType declared = array_dtype(find_array(problem_, name), params_);
  // Any array can be viewed as bytes.
  if (!type || *type == declared || (dtype_bytes(*type) == 1 && !is_small_float(*type))) return;
  throw std::logic_error(fmt::format("the array '{}' holds {}, but was bound as {}", name,
                                     dtype_name(declared), dtype_name(*type)));
}

void* Bind::whole(std::string_view name, std::optional<Role> half, std::optional<DType> type) {
  require_type(name, type);
  const ArraySpec& spec = find_array(problem_, name);
  const Role role = half.value_or(spec.role);
  if (role != spec.role && spec.role != Role::kInOut) {
    throw std::logic_error(
        fmt::format("the array '{}' is not an {}", name, role == Role::kIn ? "input" : "output"));
  }
  Packing packing{spec.name, array_dtype(spec, params_), element_count(array_shape(spec, params_))};
  if (role != spec.role) packing.name += role == Role::kIn ? " (input)" : " (output)";
  if (role != Role::kOut) packing.pack = WholeArray{spec.name};
  if (role != Role::kIn) packing.unpack = WholeArray{spec.name};
  return buffer(std::move(packing));
}

void* Bind::one_column(std::string_view name, int index, std::optional<DType> type) {
  require_type(name, type);
  const ArraySpec& spec = find_array(problem_, name);
  const Shape shape = array_shape(spec, params_);
  if (shape.size() != 2 || index < 0 || index >= shape[1]) {
    throw std::logic_error(fmt::format("the array '{}' of shape {} has no column {}", name,
                                       format_shape(shape), index));
  }
  const DType dtype = array_dtype(spec, params_);
  const std::int64_t offset = std::int64_t{index} * dtype_bytes(dtype);
  Packing packing{fmt::format("{}[:, {}]", name, index), dtype, shape[0]};
  if (spec.is_input()) {
    packing.pack = [&spec, shape, dtype, offset](const Arrays& inputs, std::byte* target) {
      copy_strided(dtype, shape[0], inputs.at(spec.name).data() + offset, shape[1], target, 1);
    };
  }
  if (spec.is_output()) {
    packing.unpack = [&spec, shape, dtype, offset](const std::byte* source, Arrays& outputs) {
      copy_strided(dtype, shape[0], source, 1, outputs.at(spec.name).data() + offset, shape[1]);
    };
  }
  return buffer(std::move(packing));
}

}  // namespace assay
