// The layouts of gray_scott, and the one cell's update that most variants share.
#pragma once

#include <cstdint>

#include "assay/bind.hpp"

namespace assay::gray_scott {

// One cell's two concentrations.
struct alignas(8) Cell {
  float u;
  float v;
};

// The size of the grid, the number of steps and the rates.
struct Grid {
  explicit Grid(const Params& params);

  std::int64_t width;
  std::int64_t height;
  std::int64_t steps;
  float du;
  float dv;
  float feed;
  float kill;
  float dt;

  ASSAY_HOST_DEVICE std::int64_t cells() const { return width * height; }

  // A cell after one step, given the sum of its four neighbours.
  ASSAY_HOST_DEVICE Cell advance(Cell c, Cell around) const {
    const float reaction = c.u * c.v * c.v;
    return {clamp01(c.u + dt * (du * (around.u - 4 * c.u) - reaction + feed * (1 - c.u))),
            clamp01(c.v + dt * (dv * (around.v - 4 * c.v) + reaction - (feed + kill) * c.v))};
  }

 private:
  ASSAY_HOST_DEVICE static float clamp01(float x) {
#ifdef __CUDA_ARCH__
    return __saturatef(x);
#else
    const float above = x > 0 ? x : 0.0F;
    return above < 1 ? above : 1.0F;
#endif
  }
};

template <class T>
struct Fields {
  T* u;
  T* v;
};

// One array per field, in C order. `first` is read-only, and the result goes to `last`.
struct Planar : Grid {
  static constexpr const char* kProblem = "gray_scott";
  static constexpr const char* kName = "planar";
  explicit Planar(Bind& bind);

  Fields<const float> first;
  Fields<float> last;
  Fields<float> spare;

  // Where pass `pass` of `passes` reads and writes, so that the final one lands in `last`.
  Fields<float> target(std::int64_t pass, std::int64_t passes) const {
    return (passes - pass) % 2 == 1 ? last : spare;
  }
  Fields<const float> source(std::int64_t pass, std::int64_t passes) const {
    const Fields<float> previous = target(pass - 1, passes);
    return pass == 0 ? first : Fields<const float>{previous.u, previous.v};
  }
};

// The same with u and v side by side.
struct Pairs : Grid {
  static constexpr const char* kProblem = "gray_scott";
  static constexpr const char* kName = "pairs";
  explicit Pairs(Bind& bind);

  const Cell* first;
  Cell* last;
  Cell* spare;

  Cell* target(std::int64_t pass, std::int64_t passes) const {
    return (passes - pass) % 2 == 1 ? last : spare;
  }
  const Cell* source(std::int64_t pass, std::int64_t passes) const {
    return pass == 0 ? first : target(pass - 1, passes);
  }
};

// The traffic of one pass over the grid: both fields read and written.
double pass_bytes(const Params& params);
// The traffic of a variant that makes a pass for every step.
double bytes_for_a_pass_a_step(const Params& params);

}  // namespace assay::gray_scott
