// wave: a wave packet that spreads from the origin, sampled on a set of points. With
// a = sqrt(x*x + y*y) - speed*t,
//
//   psi = 2*amplitude * sin(dk*a) * cos(k*a) / a      or, if circular, amplitude * cos(k*a)
#include <algorithm>
#include <atomic>
#include <cmath>
#include <numbers>

#include <fmt/format.h>
#include "assay/error.hpp"
#include "assay/helpers.hpp"
#include "assay/problem.hpp"
#include "assay/register.hpp"
#include "frames.hpp"

namespace assay::wave {
namespace {

using std::numbers::pi;

constexpr double kMaxCoordinate = 1e18;  // its square fits float32

struct Formula {
  explicit Formula(const Params& params)
      : amplitude(params.real("amplitude")),
        k(params.real("k")),
        dk(params.real("dk")),
        circular(params.choice("shape") == "circular") {}

  double psi(double a) const {
    if (circular) return amplitude * std::cos(k * a);
    return a == 0 ? 2 * amplitude * dk : 2 * amplitude * std::sin(dk * a) * std::cos(k * a) / a;
  }

  // The most that |psi| can be at a.
  double envelope(double a) const {
    if (circular) return std::abs(amplitude);
    return 2 * std::abs(amplitude) * std::min(std::abs(dk), 1 / std::abs(a));
  }

  double amplitude;
  double k;
  double dk;
  bool circular;
};

// In roundings of the envelope: some for each radian of phase, which inherits the roundings of r,
// of speed*t, of their difference and of k; and some for the sine, the cosine and the products.
struct Roundings {
  double per_radian;
  double fixed;
};
constexpr Roundings kAccurate{12, 24};
constexpr Roundings kFast{20, 64};  // the hardware's sine is off by up to 2^-21.4, absolutely

// Calls visit(index, r, speed*t) for every value.
template <class Visit>
void for_each_value(const Workload& workload, const Visit& visit) {
  const auto points = workload.input<float>("points");
  const std::int64_t count = workload.params.integer("count");
  for (std::int64_t frame = 0; frame < workload.params.integer("frames"); ++frame) {
    const double travelled = workload.params.real("speed") * frame_time(workload.params, frame);
#pragma omp parallel for if (8 * count > kParallelElements)
    for (std::int64_t i = 0; i < count; ++i) {
      const double x = points[2 * i];
      const double y = points[2 * i + 1];
      visit(frame * count + i, std::sqrt(x * x + y * y), travelled);
    }
  }
}

void write_bounds(const Workload& workload, Roundings roundings, Expected& expected) {
  constexpr double kUnderflow = 0x1p-147;  // a few roundings among float32's subnormals
  const Formula formula(workload.params);
  const auto bounds = expected.bound("psi");
  for_each_value(workload, [&](std::int64_t i, double r, double travelled) {
    const double phase = (std::abs(formula.k) + std::abs(formula.dk)) * (r + std::abs(travelled));
    bounds[i] = 0x1p-24 * formula.envelope(r - travelled) *
                    (roundings.per_radian * phase + roundings.fixed) +
                kUnderflow;
  });
}

void solve(const Workload& workload, Expected& expected) {
  const Formula formula(workload.params);
  const auto psi = expected.value("psi");
  std::atomic<double> nearest = HUGE_VAL;  // to the packet's centre
  for_each_value(workload, [&](std::int64_t i, double r, double travelled) {
    psi[i] = formula.psi(r - travelled);
    const double distance = std::abs(r - travelled);
    for (double known = nearest;
         distance < known && !nearest.compare_exchange_weak(known, distance);) {
    }
  });
  write_bounds(workload, kAccurate, expected);
  expected.kind = BoundKind::kWorstCase;
  expected.scale = formula.envelope(nearest);
}

void widen_for_fast(const Workload& workload, Expected& expected) {
  write_bounds(workload, kFast, expected);
}

void generate(Workload& workload, Rng& rng) {
  const auto points = workload.input<float>("points");
  const std::int64_t count = workload.params.integer("count");
  const double radius = workload.params.real("radius");
  const bool random = workload.params.choice("init") == "random";
  const double rings = std::ceil(std::sqrt(static_cast<double>(count)));
#pragma omp parallel for if (8 * count > kParallelElements)
  for (std::int64_t i = 0; i < count; ++i) {
    Rng own = rng.at(i);
    const auto [ring, spoke] = std::div(i, static_cast<std::int64_t>(rings));
    const double r = random ? own.uniform(0, radius) : static_cast<double>(ring) * radius / rings;
    const double angle =
        random ? own.uniform(0, 2 * pi) : static_cast<double>(spoke) * 2 * pi / rings;
    points[2 * i] = static_cast<float>(r * std::cos(angle));
    points[2 * i + 1] = static_cast<float>(r * std::sin(angle));
  }
}

// The default points do not depend on the seed.
void decoy(Workload& workload) {
  for (float& coordinate : workload.input<float>("points")) coordinate = 0.75F * coordinate + 0.5F;
}

void admit(const Workload& workload) {
  require_finite(workload, "points");
  const auto points = workload.input<float>("points");
  const auto far =
      std::ranges::find_if(points, [](float c) { return std::abs(c) > kMaxCoordinate; });
  if (far == points.end()) return;
  throw InputError(
      fmt::format("points{} is {}, past the limit of {}",
                  format_index(workload.inputs.at("points").shape(), far - points.begin()), *far,
                  kMaxCoordinate));
}

// A value is a difference, two phases, a sine, a cosine, a quotient and two products.
Work work(const Params& params) {
  const double values = params.real("count") * params.real("frames");
  return {.items = {{"values", values}},
          .bytes = 8 * params.real("count") + 4 * values,
          .fp32_instructions = 8 * values,
          .flops = 8 * values};
}

Params slice(const Params& params, std::int64_t first, std::int64_t count) {
  const std::int64_t step = params.integer("first_step") + first * params.integer("every");
  return overlaid(params, {{"first_step", step}, {"frames", count}});
}

Suites suites() {
  return {
      .smoke = {.gpu = {"count=4099 frames=5"}},
      .standard = {.gpu = {"count=2^24"}, .cpu = {"count=2^16"}},
      // 2^26 points of 16 frames are 2^32 bytes.
      .full = {.gpu = {"count=2^10,2^14,2^17,2^20,2^22,2^24,16777259", "count=2^26 frames=17"},
               .cpu = {"count=2^10,2^13,2^16"}},
      .awkward =
          {.gpu = {"count=0,1,2,3,4,5,31,32,33,255,256,257,1023,1024,1025,1028,4099 frames=3",
                   "count=1,7,1028 frames=0,1,2,31,32,33,65 every=200 init=random",
                   "count=1031,65537 init=random shape=packet,circular",
                   // The packet's centre lies on a point, or is far out.
                   "count=1031 first_step=0 shape=packet,circular",
                   "count=1024 first_step=0 every=1 dt=0.25 speed=1 radius=8",
                   "count=1031 first_step=400000 radius=40 init=random",
                   "count=1031 amplitude=-3 k=-7.5 dk=-2 speed=-0.3 dt=-0.001,0 init=random",
                   "count=1031 dk=0,1e-9,5", "count=1031 k=0,40", "count=1031 amplitude=0"}},
      .sanitized = {.gpu = {"count=0,1,1025,1028 frames=2", "count=7 frames=33"}},
  };
}

const Register problem{Problem{
    .name = "wave",
    .about = "a wave packet on a point set: layout, batching and the price of a sine",
    .params = {integer_param("count", 1 << 16, "number of points"),
               integer_param("frames", 16, "moments at which psi is sampled", 0, 1e6),
               integer_param("first_step", 1, "the step of the first frame", 0, 4e15),
               integer_param("every", 1000, "steps from one frame to the next", 0, 1e9),
               real_param("dt", 0.0005, "length of a step", -1e6, 1e6),
               real_param("amplitude", 1, "of each of the packet's two waves", -1e12, 1e12),
               real_param("k", 1, "wave number", -1e6, 1e6),
               real_param("dk", 0.125, "half the gap between the two wave numbers", -1e6, 1e6),
               real_param("speed", 1 / (4 * pi), "of the wave", -1e9, 1e9),
               real_param("radius", 4 * pi, "of the generated points", 0, kMaxCoordinate),
               choice_param("shape", {"packet", "circular"}, "of the wave"),
               choice_param("init", {"polar", "random"}, "the generated points")},
    .arrays = {{"points", Role::kIn, DType::kFloat32, {"count", 2}},
               {"psi", Role::kOut, DType::kFloat32, {"frames", "count"}}},
    .solve = solve,
    .work = work,
    .generate = generate,
    .admit = admit,
    .decoy = decoy,
    .accuracies = {{"f32", "float32 arithmetic"},
                   {"f32_fast", "with the hardware's sine and cosine", widen_for_fast}},
    .table = {.columns = {"x", "y"}},
    .simulation = {.defaults = "count=4096 frames=250",
                   .write = write_frames,
                   .streamed = "frames",
                   .slice = slice},
    .suites = suites(),
}};

}  // namespace
}  // namespace assay::wave
