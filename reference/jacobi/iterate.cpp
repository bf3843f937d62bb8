#include "iterate.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "assay/bounds.hpp"
#include "assay/helpers.hpp"
#include "assay/problem.hpp"

namespace assay::jacobi {
namespace {

struct Ending {
  double sweeps = 0;
  double converged = 0;

  bool operator==(const Ending&) const = default;
};

Ending ending_of(const Arrays& outputs) {
  return {outputs.at("sweeps").get(0), outputs.at("converged").get(0)};
}

double target_at(std::span<const double> b, std::span<const double> phi, std::size_t i) {
  const std::size_t last = phi.size() - 1;
  return (phi[i == 0 ? last : i - 1] + phi[i == last ? 0 : i + 1] - b[i]) / 2;
}

double change_of(std::span<const double> b, std::span<const double> phi) {
  long double change = 0;
  for (std::size_t i = 0; i < phi.size(); ++i) change += std::abs(target_at(b, phi, i) - phi[i]);
  return static_cast<double>(change);
}

void sweep(std::span<const double> b, double omega, std::span<const double> phi,
           std::span<double> next) {
  const auto update = [&](std::size_t first, std::size_t end) {
    for (std::size_t i = first; i < end; ++i) {
      next[i] = omega * target_at(b, phi, i) + (1 - omega) * phi[i];
    }
  };
  constexpr std::size_t kChunk = kParallelElements / 2;
  if (phi.size() <= 2 * kChunk) {  // even a team of one thread costs more than such a sweep
    update(0, phi.size());
    return;
  }
#pragma omp parallel for
  for (std::size_t i = 0; i < phi.size(); i += kChunk) update(i, std::min(i + kChunk, phi.size()));
}

// On a tie, follows `claimed` if there is one.
void iterate(const Workload& workload, std::optional<Ending> claimed, Expected& expected) {
  const Params& params = workload.params;
  const auto b = workload.input<double>("b");
  const auto start = workload.input<double>("phi");
  const double omega = params.real("omega");
  const double tolerance = params.real("tolerance");
  const std::int64_t check_every = params.integer("check_every");
  const std::int64_t max_sweeps = params.integer("max_sweeps");
  const double largest_b = largest_magnitude(b);
  const double largest_start = largest_magnitude(start);
  const auto magnitude = [&](std::span<const double> phi) {
    return std::max(largest_magnitude(phi), largest_start) + largest_b;
  };

  std::vector<double> phi(start.begin(), start.end());
  std::vector<double> next(phi.size());
  std::int64_t sweeps = 0;
  bool converged = false;
  for (; sweeps < max_sweeps && !converged; ++sweeps) {
    if (sweeps % check_every == 0) {
      const double change = change_of(b, phi);
      converged = change <= tolerance;
      if (claimed &&
          std::abs(change - tolerance) <= 0x1p-48 * params.real("cells") * magnitude(phi)) {
        converged = *claimed == Ending{static_cast<double>(sweeps + 1), 1};
      }
    }
    sweep(b, omega, phi, next);
    phi.swap(next);
  }

  // A sweep rounds at most four values of that magnitude, in the variant and here, and never
  // enlarges an earlier error. Among the subnormals a rounding is absolute.
  const double per_sweep = 0x1p-49 * magnitude(phi) + 0x1p-1070;
  std::ranges::copy(phi, expected.value("phi").begin());
  std::ranges::fill(expected.bound("phi"), static_cast<double>(sweeps) * per_sweep);
  expected.values.at("sweeps").as<std::int64_t>()[0] = sweeps;
  expected.values.at("converged").as<std::int64_t>()[0] = converged ? 1 : 0;
  expected.kind = BoundKind::kWorstCase;
  expected.scale = magnitude(phi);
}

}  // namespace

void solve(const Workload& workload, Expected& expected) {
  iterate(workload, std::nullopt, expected);
}

Verdict judge(const Workload& workload, const Expected& expected, const Arrays& outputs) {
  if (ending_of(outputs) == ending_of(expected.values)) {
    return judge_elements(workload, expected, outputs);
  }
  Expected following = expected;
  for (auto& [name, array] : following.values) array = array.clone();
  for (auto& [name, array] : following.bounds) array = array.clone();
  iterate(workload, ending_of(outputs), following);
  const bool tied = ending_of(outputs) == ending_of(following.values);
  return judge_elements(workload, tied ? following : expected, outputs);
}

}  // namespace assay::jacobi
