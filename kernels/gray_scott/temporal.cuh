// A pass of `temporal`, and the two kernels that can make one.
#pragma once

#include <algorithm>

#include "kernels/cuda/launch.cuh"
#include "kernels/gray_scott/args.hpp"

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

  // Bands as tall as still give `blocks` blocks: each repeats 2 * depth rows of its neighbours.
  // Returns how many blocks that takes.
  unsigned divide(int strip_columns, int blocks) {
    strips = static_cast<int>(ceil_div(width, strip_columns));
    band_rows = static_cast<int>(ceil_div(height, std::max(blocks / strips, 1)));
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

// How many blocks a pass over `cells` should have.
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
