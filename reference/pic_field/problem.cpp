// pic_field: the field solve of a particle-in-cell step, on a periodic line with dx = length/cells.
//
//   phi[i-1] - 2*phi[i] + phi[i+1] = (density[i] - mean(density)) * dx*dx
//   grid_field[i] = (phi[i-1] - phi[i+1]) / (2*dx)
//
// Each particle gets grid_field, interpolated linearly at its position.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "assay/bounds.hpp"
#include "assay/helpers.hpp"
#include "assay/problem.hpp"
#include "assay/register.hpp"

namespace assay::pic_field {
namespace {

constexpr double kRoundoff = 0x1p-24;
constexpr double kUnderflow = 0x1p-147;  // a few roundings among float32's subnormals

double spacing(const Params& params) { return params.real("length") / params.real("cells"); }

// The differences phi[i+1] - phi[i] are the running sums of the right-hand side, less the constant
// that makes phi periodic. Returns the largest |density - mean|.
double solve_grid(std::span<const double> density, double dx, std::span<double> field) {
  const auto cells = static_cast<long double>(density.size());
  const long double pivot = density[0];  // so that a constant density gives exactly no field
  long double mean = 0;
  for (const double value : density) mean += value - pivot;
  mean /= cells;

  long double running = 0;
  long double mean_running = 0;
  for (const double value : density) mean_running += running += value - pivot - mean;
  mean_running /= cells;

  double excess = 0;
  running = 0;
  for (std::size_t i = 0; i < density.size(); ++i) {
    const long double own = density[i] - pivot - mean;
    running += own;
    field[i] = static_cast<double>(-(running - own / 2 - mean_running) * dx);
    excess = std::max(excess, std::abs(static_cast<double>(own)));
  }
  return excess;
}

double interpolate(std::span<const double> field, double x, double length) {
  const std::int64_t cells = std::ssize(field);
  const double position = std::fmod(x, length) / length * static_cast<double>(cells);
  const double whole = std::floor(position);
  const std::int64_t p1 = (static_cast<std::int64_t>(whole) + cells) % cells;
  const double w2 = position - whole;
  return (1 - w2) * field[p1] + w2 * field[(p1 + 1) % cells];
}

void solve(const Workload& workload, Expected& expected) {
  const double length = workload.params.real("length");
  const auto density = workload.input<double>("density");
  const auto field = expected.value("grid_field");
  const double slope = solve_grid(density, spacing(workload.params), field);
  // Any float64 solve: sums of `cells` terms, each as large as the density times the length.
  const double solving =
      0x1p-50 * workload.params.real("cells") * length * largest_magnitude(density) + kUnderflow;
  std::ranges::transform(field, expected.bound("grid_field").begin(),
                         [&](double value) { return 2 * kRoundoff * std::abs(value) + solving; });

  // Four roundings of the position, times the field's steepest slope, and four of the field.
  const double strongest = largest_magnitude(field);
  const auto x = workload.input<float>("x");
  const auto values = expected.value("particle_field");
  const auto bounds = expected.bound("particle_field");
#pragma omp parallel for if (std::ssize(x) > kParallelElements)
  for (std::size_t i = 0; i < x.size(); ++i) {
    values[i] = interpolate(field, x[i], length);
    bounds[i] = 8 * kRoundoff * ((std::abs(x[i]) + length) * slope + strongest) + solving;
  }
  expected.kind = BoundKind::kWorstCase;
  expected.scale = length * slope;
}

// The residual sums to at most twice the tolerance, and half of it, over dx, can pile up in a cell.
void widen_for_iteration(const Workload& workload, Expected& expected) {
  const double unconverged = 2 * workload.params.real("tolerance") / spacing(workload.params);
  for (auto& named : expected.bounds) {
    const auto bounds = named.second.as<double>();
#pragma omp parallel for if (std::ssize(bounds) > kParallelElements)
    for (double& bound : bounds) bound += unconverged;
  }
}

void generate(Workload& workload, Rng& rng) {
  const bool random = workload.params.choice("init") == "random";
  const double length = workload.params.real("length");
  const auto density = workload.input<double>("density");
  const double turn = 2 * std::numbers::pi / workload.params.real("cells");
  const Rng for_cells(rng.next());
#pragma omp parallel for if (std::ssize(density) > kParallelElements)
  for (std::size_t i = 0; i < density.size(); ++i) {
    const double noise = for_cells.at(i).uniform(-1, 1);
    density[i] = random ? noise : 1 + 0.1 * std::cos(turn * static_cast<double>(i)) + 0.01 * noise;
  }

  const auto x = workload.input<float>("x");
#pragma omp parallel for if (std::ssize(x) > kParallelElements)
  for (std::size_t i = 0; i < x.size(); ++i) {
    x[i] = static_cast<float>(length * rng.at(i).uniform(random ? -3 : 0, random ? 3 : 1));
  }
  if (!random) return;
  const auto end = static_cast<float>(length);
  const float edges[] = {-1e-30F, end, std::nextafter(end, 0.0F), 0, -0.0F, -end, 3e38F, -1e20F};
  const std::size_t count = std::min(x.size() / 2, std::size(edges));
  std::copy_n(edges, count, x.last(count).begin());
}

void admit(const Workload& workload) {
  require_finite(workload, "density");
  require_finite(workload, "x");
}

Work work(const Params& params) {
  const double count = params.real("count");
  const double cells = params.real("cells");
  return {.items = {{"particles", count}, {"cells", cells}},
          .bytes = 8 * count + 12 * cells,
          .fp32_instructions = 5 * count,
          .fp64_instructions = 3 * cells,
          .flops = 6 * count + 5 * cells};
}

Suites suites() {
  return {
      .smoke = {.gpu = {"cells=31 count=4099"}},
      .standard = {.gpu = {"cells=100 count=40000", "cells=400 count=2^26",
                           "cells=2^24 count=2^20"},
                   .cpu = {"cells=100 count=40000", "cells=400 count=2^20",
                           "cells=2^20 count=2^16"}},
      // 2^30 particles are 2^32 bytes.
      .full = {.gpu = {"cells=100 count=40000", "cells=400 count=2^14,2^18,2^22,2^26",
                       "cells=2^10,2^13,2^16,2^20,2^24 count=2^20", "cells=2000 count=1080000001"},
               .cpu = {"cells=100 count=40000", "cells=400 count=2^14,2^17,2^20",
                       "cells=2^10,2^15,2^20 count=2^16"}},
      .awkward =
          {.gpu =
               {"cells=1,2,3,4,5,31,32,33,127,257 count=1031 init=cosine,random",
                "cells=1023,1024,1025,1028,2049,4099,65537,1200007 count=1031 init=cosine,random",
                "cells=31,1031 count=0,1,2,3,4,5,255,256,257,1023,1024,1025 init=random",
                "cells=31,1031 count=4095,4096,4097,100003 init=random",
                "cells=31 count=1031 length=0.1,6.283185307179586,1e3 tolerance=1e-9"}},
      .sanitized = {.gpu = {"cells=1,5,1024,4099 count=1027 init=random", "cells=4 count=0,4096"}},
  };
}

const Register problem{Problem{
    .name = "pic_field",
    .about = "the field solve of a particle-in-cell step: iteration, FFT or one prefix sum",
    .params = {integer_param("cells", 100, "cells on the line", 1, 0x1p30),
               integer_param("count", 40000, "number of particles"),
               real_param("length", 50, "of the periodic line", 1e-18, 1e18),
               real_param("tolerance", 1e-6, "at which an iterative solve stops", 1e-300),
               choice_param("init", {"cosine", "random"},
                            "the generated density; random also puts particles off the line")},
    .arrays = {{"density", Role::kIn, DType::kFloat64, {"cells"}},
               {"x", Role::kIn, DType::kFloat32, {"count"}},
               {"grid_field", Role::kOut, DType::kFloat32, {"cells"}},
               {"particle_field", Role::kOut, DType::kFloat32, {"count"}}},
    .solve = solve,
    .work = work,
    .generate = generate,
    .admit = admit,
    .accuracies = {{"f32", "a direct float64 solve, and a float32 gather"},
                   {"iterative", "a solve that stops at the tolerance", widen_for_iteration}},
    .suites = suites(),
}};

}  // namespace
}  // namespace assay::pic_field
