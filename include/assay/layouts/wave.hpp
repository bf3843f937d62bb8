// The layouts of wave, and the formula that the accurate GPU variants share.
#pragma once

#include <cmath>
#include <cstdint>

#include "assay/bind.hpp"

namespace assay::wave {

struct Wave {
  explicit Wave(const Params& params);

  std::int64_t count;
  std::int64_t frames;
  std::int64_t first_step;
  std::int64_t every;
  double dt;
  double speed;
  float peak;  // psi at a = 0
  float k;
  float dk;  // 0 for a circular wave, which is a packet of infinite length

  // How far the wave has come. It is in double up to the last rounding.
  ASSAY_HOST_DEVICE float travelled(std::int64_t frame) const {
    return static_cast<float>(speed * (static_cast<double>(first_step + frame * every) * dt));
  }

  ASSAY_HOST_DEVICE static float radius(float x, float y) { return sqrtf(x * x + y * y); }

  ASSAY_HOST_DEVICE float psi(float a) const {
    const float z = dk * a;
    return peak * (z == 0 ? 1 : sinf(z) / z) * cosf(k * a);
  }
};

struct Record {
  float x, y, psi;
};

// An array of structures for each frame.
struct Aos : Wave {
  static constexpr const char* kProblem = "wave";
  static constexpr const char* kName = "aos";
  explicit Aos(Bind& bind);

  Record* records;
};

// One array for each coordinate, and a row of values for each frame.
struct Soa : Wave {
  static constexpr const char* kProblem = "wave";
  static constexpr const char* kName = "soa";
  explicit Soa(Bind& bind);

  const float* x;
  const float* y;
  float* values;
};

// The traffic of a variant that reads the points for every frame, and of one that reads them once.
double bytes_frame_by_frame(const Params& params);
double bytes_batched(const Params& params);

}  // namespace assay::wave
