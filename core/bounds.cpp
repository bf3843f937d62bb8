#include "core/bounds.hpp"

#include <algorithm>

#include "core/format.hpp"
#include "core/workload.hpp"

namespace assay {

TrackedOutput::TrackedOutput(const Workload& workload, Expected& expected, std::string_view name)
    : type_(array_dtype(find_array(*workload.problem, name), workload.params)),
      values_(expected.value(name)),
      bounds_(expected.bound(name)) {}

double largest_magnitude(std::span<const double> values) {
  double most = 0;
  for (const double value : values) most = std::max(most, std::abs(value));
  return most;
}

void use_plain_tolerance(Expected& expected, double rtol, double atol) {
  for (auto& [name, bounds] : expected.bounds) {
    std::ranges::transform(expected.value(name), bounds.as<double>().begin(),
                           [&](double value) { return atol + rtol * std::abs(value); });
  }
  expected.plain_tolerance = fmt::format("rtol {}, atol {}", rtol, atol);
}

}  // namespace assay
