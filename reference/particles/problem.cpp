// particles: free flight under gravity, so little arithmetic that only the layout matters.
#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/format.h>
#include "assay/helpers.hpp"
#include "assay/register.hpp"

namespace assay::particles {
namespace {

enum Field : std::uint8_t { kX, kY, kZ, kMass, kVx, kVy, kVz, kCharge, kFields };
constexpr std::array<const char*, kFields> kFieldNames{"x",  "y",  "z",  "mass",
                                                       "vx", "vy", "vz", "charge"};

constexpr double kRoundoff = 0x1p-24;
constexpr double kUnderflow = 0x1p-150;  // the error of a rounding among float32's subnormals
constexpr std::int64_t kMostShown = 20;

void generate(Workload& workload, Rng& rng) {
  const auto fields = workload.input<float>("particles");
  const std::int64_t count = workload.params.integer("count");
#pragma omp parallel for if (count * kFields > kParallelElements)
  for (std::int64_t i = 0; i < count; ++i) {
    Rng own = rng.at(i);
    float* particle = &fields[i * kFields];
    for (const Field f : {kX, kY, kZ}) particle[f] = static_cast<float>(own.uniform(-100, 100));
    for (const Field f : {kVx, kVy, kVz}) particle[f] = static_cast<float>(own.uniform(-10, 10));
    particle[kMass] = static_cast<float>(own.uniform(0.5, 10));
    particle[kCharge] = static_cast<float>(own.uniform(-2, 2));
  }
}

struct Flight {
  std::int64_t steps;
  double dt;
  double gravity;

  void advance(const float* start, double* end) const {
    std::array<double, kFields> p{};
    std::copy_n(start, kFields, p.begin());
    for (std::int64_t step = 0; step < steps; ++step) {
      p[kVy] += gravity * dt;
      p[kX] += p[kVx] * dt;
      p[kY] += p[kVy] * dt;
      p[kZ] += p[kVz] * dt;
    }
    std::copy_n(p.begin(), kFields, end);
  }

  // Each bound is twice the worst case, with `speed` the most that the velocity reaches.
  void bound(const float* start, double* bounds) const {
    const auto n = static_cast<double>(steps);
    const double speed_y = std::abs(start[kVy]) + n * std::abs(gravity * dt);
    // Gravity, dt and their product may each be subnormal, in every step.
    const double drift_y = n * kUnderflow * (1 + std::abs(gravity) + std::abs(dt));
    std::fill_n(bounds, kFields, kBitForBit);
    // n sums, and the roundings of gravity, dt and their product.
    bounds[kVy] = 2 * (kRoundoff * (n + 3) * speed_y + drift_y);
    bounds[kX] = position_bound(start[kX], std::abs(start[kVx]), 0);
    bounds[kY] = position_bound(start[kY], speed_y, drift_y);
    bounds[kZ] = position_bound(start[kZ], std::abs(start[kVz]), 0);
  }

  // Each of n sums rounds a value of at most |start| + travel. The travel itself inherits n + 3
  // roundings from the velocity, and 2 from dt and the product. Those 2 may underflow instead, and
  // `drift` is what underflow has done to the velocity.
  double position_bound(double start, double speed, double drift) const {
    const auto n = static_cast<double>(steps);
    const double travel = n * std::abs(dt) * speed;
    const double underflow = n * (kUnderflow * (1 + speed) + std::abs(dt) * drift);
    return 2 * (kRoundoff * (n * std::abs(start) + (2 * n + 5) * travel) + underflow);
  }
};

void solve(const Workload& workload, Expected& expected) {
  const Params& params = workload.params;
  const Flight flight{params.integer("steps"), params.real("dt"), params.real("gravity")};
  const auto start = workload.input<float>("particles");
  const auto end = expected.value("particles");
  expected.kind = BoundKind::kWorstCase;
  const auto bounds = expected.bound("particles");
#pragma omp parallel for if (std::ssize(start) > kParallelElements)
  for (std::size_t at = 0; at < start.size(); at += kFields) {
    flight.advance(&start[at], &end[at]);
    flight.bound(&start[at], &bounds[at]);
  }
}

// A step reads six fields and writes four, with one sum and three multiply-adds.
Work work(const Params& params) {
  const double updates = params.real("count") * params.real("steps");
  return {.items = {{"particle-steps", updates}},
          .bytes = 40 * updates,
          .fp32_instructions = 4 * updates,
          .flops = 7 * updates};
}

std::string tabulate(const Array& particles) {
  std::string text;
  for (const char* name : kFieldNames) text += fmt::format(" {:>11}", name);
  for (std::int64_t i = 0; i < particles.size(); ++i) {
    text += fmt::format("{} {:>11.7g}", i % kFields == 0 ? "\n" : "", particles.get(i));
  }
  return text + "\n";
}

std::string show(const Workload& workload, const Arrays& outputs) {
  if (workload.params.integer("count") > kMostShown) return "";
  return fmt::format("Before:\n{}\nAfter {}:\n{}", tabulate(workload.inputs.at("particles")),
                     counted(workload.params.integer("steps"), "step"),
                     tabulate(outputs.at("particles")));
}

Suites suites() {
  return {
      .smoke = {.gpu = {"count=4099"}},
      .standard = {.gpu = {"count=2^25"}, .cpu = {"count=2^20"}},
      // 2^27 particles are 2^32 bytes.
      .full = {.gpu = {"count=2^10,2^13,2^16,2^19,2^22,2^25", "count=135000001 steps=2"},
               .cpu = {"count=2^10,2^13,2^16,2^18,2^20"}},
      // Around a vector, a warp, a block, and a block of vectors; then primes.
      .awkward = {.gpu = {"count=0,1,2,3,4,5,7,8,9,31,32,33,127,128,129,255,256,257",
                          "count=511,512,513,1023,1024,1025,1026,1027,4099,65537,100003",
                          "count=1031 steps=0,1,2,3,257", "count=1031 dt=0,-0.25,1e-42",
                          "count=1031 gravity=0,1e4,1e-42"}},
      .sanitized = {.gpu = {"count=0,1,5,255,1024,1027 steps=2"}},
  };
}

const Register problem{Problem{
    .name = "particles",
    .about = "particles in free flight: an array of structures against a structure of arrays",
    .params = {integer_param("count", 1 << 20, "number of particles"),
               integer_param("steps", 10, "time steps, one launch each", 0, 1e6),
               real_param("dt", 0.016, "length of a step", -1e6, 1e6),
               real_param("gravity", -9.81, "acceleration along y", -1e12, 1e12)},
    .arrays = {{"particles", Role::kInOut, DType::kFloat32, {"count", kFields}}},
    .solve = solve,
    .work = work,
    .generate = generate,
    // Every step's state reaches memory, as if another kernel ran between steps.
    .launches = [](const Params& params) { return params.integer("steps"); },
    .table = {.columns = std::vector<std::string>(kFieldNames.begin(), kFieldNames.end())},
    .simulation = {.show = show},
    .suites = suites(),
}};

}  // namespace
}  // namespace assay::particles
