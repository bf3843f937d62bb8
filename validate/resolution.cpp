#include "validate/resolution.hpp"

#include <algorithm>
#include <cmath>

#include "base/host_memory.hpp"
#include "core/registry.hpp"
#include "core/workload.hpp"

namespace assay {
namespace {

double least_share(std::span<const double> values, std::span<const double> bounds) {
  const std::int64_t count = std::ssize(values);
  double least = HUGE_VAL;
#pragma omp parallel for reduction(min : least) if (count > kParallelElements)
  for (std::int64_t i = 0; i < count; ++i) {
    const double size = std::abs(values[i]);
    if (size > 0 && size < HUGE_VAL && bounds[i] != kAnything && bounds[i] < least * size)
      least = std::max(bounds[i], 0.0) / size;
  }
  return least;
}

}  // namespace

std::map<std::string, double> resolution_of(const Workload& workload, const Expected& expected) {
  std::map<std::string, double> found;
  if (expected.evidence.contains(kHasOwnCheck)) return found;
  for (const ArraySpec& spec : workload.problem->arrays) {
    const std::string& name = spec.name;
    const DType type = array_dtype(spec, workload.params);
    if (spec.is_late() || !is_floating(type) || !expected.bounds.contains(name)) continue;
    const Array& values = expected.values.at(name);
    const Array& bounds = expected.bounds.at(name);
    // A judge of the problem's own may have put anything there.
    if (values.dtype() != DType::kFloat64 || values.size() != bounds.size()) continue;
    double least = least_share(values.as<double>(), bounds.as<double>());
    if (const auto finer = expected.evidence.find(kResolutionOf + name);
        finer != expected.evidence.end())
      least = std::min(least, finer->second.get(0));
    if (std::isfinite(least)) found[name] = std::max(least, unit_roundoff(type));
  }
  return found;
}

}  // namespace assay
