#include "core/strided.hpp"

#include <cstring>

#include "base/host_memory.hpp"
#include "core/workload.hpp"

namespace assay {
namespace {

struct Strided {
  Shape shape;
  Shape strides;
  int element_bytes;

  // Calls copy(byte in C order, byte in the strided buffer) for each element.
  template <class Copy>
  void each(const Copy& copy) const {
    const std::int64_t count = element_count(shape);
#pragma omp parallel for if (count > kParallelElements)
    for (std::int64_t i = 0; i < count; ++i) {
      std::int64_t at = 0;
      std::int64_t rest = i;
      for (std::size_t axis = shape.size(); axis-- > 0; rest /= shape[axis])
        at += rest % shape[axis] * strides[axis];
      copy(i * element_bytes, at * element_bytes);
    }
  }
};

}  // namespace

Packing strided_packing(const ArraySpec& spec, const Params& params, const Shape& strides) {
  const DType type = array_dtype(spec, params);
  const Strided layout{array_shape(spec, params), strides, dtype_bytes(type)};
  Packing packing{spec.name, type, 1};
  for (std::size_t axis = 0; axis < strides.size(); ++axis)
    packing.count += (layout.shape.at(axis) - 1) * strides[axis];
  packing.pack = [&spec, layout, count = packing.count](const Arrays& inputs, std::byte* target) {
    const std::byte* source = inputs.at(spec.name).data();
    parallel_fill(target, 0xFF, count * layout.element_bytes);
    layout.each([&](std::int64_t plain, std::int64_t spread) {
      std::memcpy(target + spread, source + plain, layout.element_bytes);
    });
  };
  if (!spec.is_output()) return packing;
  packing.unpack = [&spec, layout](const std::byte* source, Arrays& outputs) {
    std::byte* target = outputs.at(spec.name).data();
    layout.each([&](std::int64_t plain, std::int64_t spread) {
      std::memcpy(target + plain, source + spread, layout.element_bytes);
    });
  };
  return packing;
}

}  // namespace assay
