// The layouts of pic_field, and the formulas that its variants share.
#pragma once

#include <cmath>
#include <cstdint>

#include "assay/bind.hpp"

namespace assay::pic_field {

// A particle's cell, and how far it is towards the next.
struct Place {
  int cell;
  float fraction;
};

// Sums over the density from which the exact field follows.
struct Moments {
  double total = 0;
  double lever = 0;  // of each cell times its distance before the middle of the line

  ASSAY_HOST_DEVICE Moments operator+(Moments other) const {
    return {total + other.total, lever + other.lever};
  }
};

struct Grid {
  explicit Grid(Bind& bind);

  int cells;
  std::int64_t count;
  double length;
  double dx;
  double per_cell;  // 1/cells
  float cells_per_length;
  double tolerance;
  const double* density;
  float* grid_field;
  float* particle_field;

  ASSAY_HOST_DEVICE int next(int cell) const { return cell + 1 == cells ? 0 : cell + 1; }

  ASSAY_HOST_DEVICE Place place_of(float x) const {
    float position = x * cells_per_length;
    if (position < 0 || position >= static_cast<float>(cells)) {  // rare, and so in double
      const double turns = x / length;
      position = static_cast<float>((turns - floor(turns)) * cells);
    }
    const int whole = static_cast<int>(position);
    // Rounding may have brought it to the very end, which is the beginning.
    return {whole < cells ? whole : 0, position - static_cast<float>(whole)};
  }

  ASSAY_HOST_DEVICE float field_at(const float* field, float x) const {
    const Place place = place_of(x);
    return (1 - place.fraction) * field[place.cell] + place.fraction * field[next(place.cell)];
  }

  ASSAY_HOST_DEVICE Moments moments_of(int cell, double value) const {
    return {value, value * (0.5 * (cells - 1) - cell)};
  }

  // The sum up to the middle of a cell at which the field there would be zero.
  ASSAY_HOST_DEVICE double uniform(int cell, Moments line) const {
    return ((cell + 0.5) * line.total + line.lever) * per_cell;
  }

  // The exact field in a cell, given its density, the sum of those before it, and the moments of
  // the whole line. The mean enters only here, so one pass can take all the sums.
  ASSAY_HOST_DEVICE float exact_field(int cell, double value, double before, Moments line) const {
    return static_cast<float>((uniform(cell, line) - before - 0.5 * value) * dx);
  }
};

struct Positions : Grid {
  static constexpr const char* kProblem = "pic_field";
  static constexpr const char* kName = "positions";
  explicit Positions(Bind& bind);

  const float* x;
};

// The two cells and weights of each particle, as a deposition step would have left them.
struct Weights : Grid {
  static constexpr const char* kProblem = "pic_field";
  static constexpr const char* kName = "weights";
  explicit Weights(Bind& bind);

  const std::int32_t* p1;
  const std::int32_t* p2;
  const float* w1;
  const float* w2;
};

}  // namespace assay::pic_field
