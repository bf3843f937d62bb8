// A worst-case bound grows exponentially with the steps and soon lets anything pass, so this one is
// calibrated. Two shadows of the reference are nudged after every step by about what float32
// rounds away, one in u and one in v. How far they end from the reference shows how much each part
// of this very grid amplifies rounding. With D a cell's largest distance over both fields and both
// shadows, the bound after n steps is
//
//   (4 + n/256) * (the largest D within kReach cells each way + kNudge).
//
// The neighbourhood covers cells where the shadows happen to cross the reference, kNudge covers the
// last step's rounding, and the factor is the margin over a sample of only two.
#include "solve.hpp"

#include <algorithm>
#include <cmath>

#include "assay/helpers.hpp"
#include "evolve.hpp"

namespace assay::gray_scott {
namespace {

constexpr std::int64_t kReach = 8;
constexpr std::int64_t kChunk = 2048;  // cells that stay in the first cache level

ASSAY_VECTORISED void raise_to(double* values, const double* floors, std::int64_t count) {
#pragma omp simd
  for (std::int64_t i = 0; i < count; ++i)
    values[i] = values[i] > floors[i] ? values[i] : floors[i];
}

// For i from `first` up to `end`, to[i] is the largest from[i + k * stride] with |k| <= kReach.
void running_max(std::span<const double> from, std::int64_t stride, std::int64_t first,
                 std::int64_t end, double* to) {
  std::copy(from.data() + first, from.data() + end, to + first);
  const std::int64_t reach = std::min(kReach, (std::ssize(from) - 1) / stride) * stride;
  for (std::int64_t shift = -reach; shift <= reach; shift += stride) {
    const std::int64_t low = std::max(first, -shift);
    const std::int64_t high = std::min(end, std::ssize(from) - shift);
    if (shift != 0 && low < high) raise_to(to + low, &from[low + shift], high - low);
  }
}

// The largest value in a square is the largest, down a column, of the largest along each row.
void spread_maxima(std::span<double> values, std::int64_t width, std::span<double> scratch) {
  const std::int64_t cells = std::ssize(values);
#pragma omp parallel if (cells > kParallelElements)
  {
#pragma omp for
    for (std::int64_t row = 0; row < cells; row += width) {
      running_max(values.subspan(row, width), 1, 0, width, &scratch[row]);
    }
#pragma omp for
    for (std::int64_t first = 0; first < cells; first += kChunk) {
      running_max(scratch, width, first, std::min(first + kChunk, cells), values.data());
    }
  }
}

void note_distance(State shadow, State reference, bool is_first, std::span<double> distance) {
#pragma omp parallel for if (std::ssize(distance) > kParallelElements)
  for (std::size_t i = 0; i < distance.size(); ++i) {
    distance[i] = std::max({is_first ? 0 : distance[i], std::abs(shadow.u[i] - reference.u[i]),
                            std::abs(shadow.v[i] - reference.v[i])});
  }
}

}  // namespace

void solve(const Workload& workload, Expected& expected) {
  const std::int64_t steps = workload.params.integer("steps");
  const State reference{expected.value("u"), expected.value("v")};
  const State bound{expected.bound("u"), expected.bound("v")};
  const std::int64_t cells = std::ssize(reference.u);

  // Until the end, the bounds' memory holds the distances and half of a shadow.
  Array shadow_u(DType::kFloat64, {cells});
  Array spare_u(DType::kFloat64, {needs_spare(steps) ? cells : 0});
  Array spare_v(DType::kFloat64, spare_u.shape());
  const State shadow{shadow_u.as<double>(), bound.v};
  const State spare{spare_u.as<double>(), spare_v.as<double>()};
  const std::span<double> distance = bound.u;

  evolve(workload, Shadow::kNone, reference, spare);
  for (const Shadow nudged : {Shadow::kU, Shadow::kV}) {
    evolve(workload, nudged, shadow, spare);
    note_distance(shadow, reference, nudged == Shadow::kU, distance);
  }
  spread_maxima(distance, workload.params.integer("width"), shadow.u);

  const double margin = 4 + static_cast<double>(steps) / 256;
#pragma omp parallel for if (cells > kParallelElements)
  for (std::int64_t i = 0; i < cells; ++i) {
    bound.u[i] = bound.v[i] = margin * (distance[i] + kNudge);
  }
  expected.kind = BoundKind::kCalibrated;
  expected.scale = 1;  // concentrations lie between 0 and 1
}

double solve_bytes(const Params& params) {
  const double planes = needs_spare(params.integer("steps")) ? 3 : 1;
  return planes * sizeof(double) * params.real("width") * params.real("height");
}

}  // namespace assay::gray_scott
