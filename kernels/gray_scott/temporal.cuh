// A pass of `temporal`, and the two kernels that can make one.
#pragma once

#include <algorithm>
#include <limits>

#include "assay/launch.cuh"
#include "assay/layouts/gray_scott.hpp"

namespace assay::gray_scott::temporal {

constexpr int kVector = 4;  // floats

// u' = sat(u_around * sum(u) + u * (u_self - dt*v*v) + u_feed), and v' likewise.
struct Rates {
  explicit Rates(const Grid& grid)
      : dt(grid.dt),
        u_around(dt * grid.du),
        u_feed(dt * grid.feed),
        u_self(static_cast<float>(1 - 4.0 * u_around - u_feed)),
        v_around(dt * grid.dv),
        v_self(static_cast<float>(1 - 4.0 * v_around - dt * (double{grid.feed} + grid.kill))) {}

  float dt, u_around, u_feed, u_self, v_around, v_self;
};

template <class T>
struct Plane : Fields<T> {
  int pitch;
};

// A block takes one band of rows in one strip of columns.
struct Pass {
  Rates rates;
  Plane<const float> from;
  Plane<float> to;
  int width;
  int height;
  int strips;
  int band_rows;

  // Chooses the bands that end soonest when `blocks` run at a time, and returns how many blocks
  // that takes. Tall bands repeat fewer of their neighbours' rows, but on a wide grid one round of
  // them can leave up to half the GPU idle.
  unsigned divide(int strip_columns, int blocks) {
    constexpr std::int64_t kMostRounds = 8;
    constexpr std::int64_t kRepeatedRows = 32;  // by a band of the deepest pass
    strips = static_cast<int>(ceil_div(width, strip_columns));
    std::int64_t least_rows = std::numeric_limits<std::int64_t>::max();
    for (std::int64_t rounds = 1; rounds <= kMostRounds; ++rounds) {
      const std::int64_t bands = std::max<std::int64_t>(rounds * blocks / strips, 1);
      const std::int64_t rows = ceil_div(height, bands);
      const std::int64_t rows_in_turn =
          ceil_div(strips * ceil_div(height, rows), blocks) * (rows + kRepeatedRows);
      if (rows_in_turn >= least_rows) continue;
      least_rows = rows_in_turn;
      band_rows = static_cast<int>(rows);
    }
    return strips * blocks_for(height, band_rows);
  }
};

// A warp to a strip.
namespace strip {

constexpr int kMaxDepth = 11;  // a stage takes 16 registers
constexpr int kColumns = kVector * kWarpSize;

// Whole lanes are given up, to keep alignment.
__host__ __device__ constexpr int halo(int depth) {
  return kVector * ((depth + kVector - 1) / kVector);
}
__host__ __device__ constexpr int kept_columns(int depth) { return kColumns - 2 * halo(depth); }

// How many blocks of a pass over `cells` should run at a time.
int best_blocks(std::int64_t cells, int depth);
void enqueue(Pass pass, int depth, int blocks, Stream stream);

}  // namespace strip

// Four warps to a strip of twice the width, each handing its rows on to the next.
namespace relay {

constexpr int kDepth = 16;
constexpr int kColumns = 2 * kVector * kWarpSize;
constexpr int kKeptColumns = kColumns - 2 * kDepth;

int best_blocks(std::int64_t cells);
void enqueue(Pass pass, int blocks, Stream stream);

}  // namespace relay
}  // namespace assay::gray_scott::temporal
