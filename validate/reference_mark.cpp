#include "validate/reference_mark.hpp"

#include <cmath>

#include "base/digest.hpp"
#include "base/host_memory.hpp"
#include "device/anywhere.hpp"

namespace assay {
namespace {

// From 1 to 2, and different for each place, so that values which change places show.
double weight_at(std::int64_t index) {
  return 1 + 0x1p-53 * static_cast<double>(Rng(index).next() >> 11U);
}

template <class T>
OutputSums sums_of(std::span<const T> values, std::span<const double> bounds) {
  const std::int64_t count = std::ssize(values);
  double positive = 0;
  double negative = 0;
  double widths = 0;
  std::int64_t unbounded = 0;
#pragma omp parallel for reduction(+ : positive, negative, widths, unbounded) if (count > kParallelElements)
  for (std::int64_t i = 0; i < count; ++i) {
    const auto value = static_cast<double>(values[i]);
    const double bound = bounds.empty() ? 0 : bounds[i];
    if (!std::isfinite(value) || !std::isfinite(bound) || bound == kAnything) {
      ++unbounded;
      continue;
    }
    const double weight = weight_at(i);
    positive += weight * std::max(value, 0.0);
    negative += weight * std::max(-value, 0.0);
    widths += weight * std::max(bound, 0.0);
  }
  return {positive, negative, widths, count, unbounded};
}

}  // namespace

ReferenceMark mark_of(const Workload& workload, const Expected& expected) {
  Digest inputs;
  for (const auto& [name, array] : workload.inputs)
    inputs.add(name).add(std::to_string(array_digest(array)));
  ReferenceMark mark{inputs.hex()};
  for (const auto& named : expected.values) {
    const Array& values = named.second;
    const auto bounds = expected.bounds.find(named.first);
    const bool has_bounds =
        bounds != expected.bounds.end() && bounds->second.size() == values.size();
    mark.outputs[named.first] = visit_any_dtype(values.dtype(), [&]<class T>(T) {
      return sums_of<T>(values.as<T>(),
                        has_bounds ? bounds->second.as<double>() : std::span<const double>());
    });
  }
  return mark;
}

}  // namespace assay
