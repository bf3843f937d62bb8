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

constexpr std::int64_t kChunk = 1024;
constexpr std::int64_t kDepth = 32;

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

// Up to kDepth sweeps. A pass over memory for each would leave the cores waiting, so a
// chunk is copied with a halo into a window that fits the cache, and takes them all there.
void sweep_chunk(std::span<const double> b, double omega, std::int64_t sweeps,
                 std::span<const double> phi, std::int64_t first, std::span<double> next) {
  const std::int64_t cells = std::ssize(phi);
  const std::int64_t own = std::min(kChunk, cells - first);
  const std::int64_t width = own + 2 * sweeps;
  double right_side[kChunk + 2 * kDepth];
  double windows[2][kChunk + 2 * kDepth];
  for (std::int64_t i = 0, at = (first + (cells - 1) * sweeps) % cells; i < width; ++i) {
    right_side[i] = b[at];
    windows[0][i] = phi[at];
    if (++at == cells) at = 0;
  }
  for (std::int64_t sweep = 1; sweep <= sweeps; ++sweep) {
    const double* from = windows[1 - sweep % 2];
    double* to = windows[sweep % 2];
#pragma omp simd
    for (std::int64_t i = sweep; i < width - sweep; ++i)
      to[i] = omega * ((from[i - 1] + from[i + 1] - right_side[i]) / 2) + (1 - omega) * from[i];
  }
  std::copy_n(windows[sweeps % 2] + sweeps, own, &next[first]);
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
  while (sweeps < max_sweeps && !converged) {
    if (sweeps % check_every == 0) {
      const double change = change_of(b, phi);
      converged = change <= tolerance;
      if (claimed &&
          std::abs(change - tolerance) <= 0x1p-48 * params.real("cells") * magnitude(phi)) {
        converged = *claimed == Ending{static_cast<double>(sweeps + 1), 1};
      }
    }
    const std::int64_t count =
        converged ? 1 : std::min({kDepth, check_every - sweeps % check_every, max_sweeps - sweeps});
#pragma omp parallel for if (std::ssize(phi) > 4 * kChunk)
    for (std::int64_t first = 0; first < std::ssize(phi); first += kChunk)
      sweep_chunk(b, omega, count, phi, first, next);
    phi.swap(next);
    sweeps += count;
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
