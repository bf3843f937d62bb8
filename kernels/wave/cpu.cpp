// All frames of a chunk of points at a time, with polynomials that vectorise.
//
// The C library's sine takes one value at a time. Here the phase is measured in half turns, whose
// whole part gives the sign, and a short series does the rest. Reducing in float32 is enough, since
// the phase already carries an error of that order.
#include <algorithm>
#include <array>
#include <bit>
#include <numbers>

#include "assay/helpers.hpp"
#include "assay/layouts/wave.hpp"
#include "assay/register.hpp"

namespace assay::wave::cpu {
namespace {

constexpr std::int64_t kChunk = 1024;

// An angle as a whole number of half turns, of which only the parity matters, and a remainder.
struct HalfTurns {
  explicit HalfTurns(float half_turns) {
    constexpr float kRounder = 0x1.8p23F;  // adding it leaves no fraction
    const float rounded = half_turns + kRounder;
    const float rest = half_turns - (rounded - kRounder);
    // Only an angle too large to have a fraction is out of range.
    remainder = std::abs(rest) <= 0.5F ? rest : 0.0F;
    sign = std::bit_cast<float>(std::bit_cast<std::uint32_t>(1.0F) |
                                std::bit_cast<std::uint32_t>(rounded) << 31U);
  }

  float remainder;
  float sign;
};

// Taylor's series of cos(pi*f) for kOdd = 0, or of sin(pi*f)/(pi*f) for 1, good to 1e-8 up to 1/2.
template <int kOdd>
float series(float f) {
  static constexpr std::array kTerms = [] {
    std::array<float, 7> terms{};
    double term = 1;
    for (int n = 0; n < std::ssize(terms); ++n) {
      terms[n] = static_cast<float>(term);
      term *= -std::numbers::pi * std::numbers::pi / ((2 * n + 1 + kOdd) * (2 * n + 2 + kOdd));
    }
    return terms;
  }();
  float sum = kTerms.back();
#pragma GCC unroll 8
  for (int n = kTerms.size() - 2; n >= 0; --n) sum = sum * (f * f) + kTerms[n];
  return sum;
}

ASSAY_VECTORISED void fill_chunk(Soa p, std::int64_t first, std::int64_t size) {
  const auto carrier_rate = static_cast<float>(p.k * std::numbers::inv_pi);
  const auto envelope_rate = static_cast<float>(p.dk * std::numbers::inv_pi);
  std::array<float, kChunk> radii{};
#pragma omp simd
  for (std::int64_t i = 0; i < size; ++i) radii[i] = Wave::radius(p.x[first + i], p.y[first + i]);
  for (std::int64_t frame = 0; frame < p.frames; ++frame) {
    const float travelled = p.travelled(frame);
    float* row = p.values + frame * p.count + first;
#pragma GCC ivdep
    for (std::int64_t i = 0; i < size; ++i) {
      const float a = radii[i] - travelled;
      const float h = envelope_rate * a;
      const HalfTurns envelope(h);
      const HalfTurns carrier(carrier_rate * a);
      const float zero = h == 0 ? 1.0F : 0.0F;  // makes 0/0 into 1/1
      const float sinc = series<1>(envelope.remainder) * ((envelope.remainder + zero) / (h + zero));
      row[i] = p.peak * envelope.sign * carrier.sign * sinc * series<0>(carrier.remainder);
    }
  }
}

void launch(const Soa& p) {
#pragma omp parallel for schedule(static) if (p.count > kChunk)
  for (std::int64_t first = 0; first < p.count; first += kChunk) {
    fill_chunk(p, first, std::min(kChunk, p.count - first));
  }
}

const Register variant{{.name = "cpu",
                        .idea = "all frames of a chunk at a time, with vectorised polynomials",
                        .bytes_moved = bytes_batched},
                       launch};

}  // namespace
}  // namespace assay::wave::cpu
