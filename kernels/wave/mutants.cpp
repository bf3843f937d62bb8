// Waves that are wrong on purpose, each in a way that real kernels have been.
#include "assay/layouts/wave.hpp"
#include "assay/register.hpp"

namespace assay::wave::mutants {
namespace {

// value(frame, r) for the first `count` points.
template <class Value>
void fill(const Soa& p, std::int64_t count, Value value) {
  for (std::int64_t frame = 0; frame < p.frames; ++frame) {
    for (std::int64_t i = 0; i < count; ++i) {
      p.values[frame * p.count + i] = value(frame, Wave::radius(p.x[i], p.y[i]));
    }
  }
}

void divides_by_zero(const Soa& p) {
  fill(p, p.count, [&](std::int64_t frame, float r) {
    const float a = r - p.travelled(frame);
    return p.peak * std::sin(p.dk * a) / (p.dk * a) * std::cos(p.k * a);
  });
}

void adds_up_time(const Soa& p) {
  float t = 0;
  std::int64_t step = 0;
  fill(p, p.count, [&](std::int64_t frame, float r) {
    for (; step < p.first_step + frame * p.every; ++step) t += static_cast<float>(p.dt);
    return p.psi(r - static_cast<float>(p.speed) * t);
  });
}

void shares_a_clock(const Soa& p) {
  double advanced = 0;
  fill(p, p.count, [&](std::int64_t frame, float r) {
    const float psi = p.psi(r - p.travelled(frame) - static_cast<float>(p.speed * advanced));
    advanced += p.dt;
    return psi;
  });
}

void drops_last_point(const Soa& p) {
  fill(p, p.count - 1, [&](std::int64_t frame, float r) { return p.psi(r - p.travelled(frame)); });
}

const Register mutants[] = {
    {{.name = "zero_over_zero",
      .idea = "no special case at the packet's centre",
      .caught_on = "count=1025 first_step=0"},
     divides_by_zero},
    {{.name = "time_added_up",
      .idea = "dt added once a step, in float32",
      .caught_on = "count=1025"},
     adds_up_time},
    {{.name = "shared_clock", .idea = "every point advances the clock", .caught_on = "count=1025"},
     shares_a_clock},
    {{.name = "last_point_dropped", .idea = "the loop ends one short", .caught_on = "count=1025"},
     drops_last_point},
};

}  // namespace
}  // namespace assay::wave::mutants
