// What the kernels that give each block a rectangle of the grid have in common.
#pragma once

#include "assay/launch.cuh"
#include "assay/layouts/gray_scott.hpp"

namespace assay::gray_scott {

// Tiles are numbered row by row along gridDim.x alone, since gridDim.y ends at 65,535. A side is at
// most 2^30, so coordinates fit an int; offsets do not.
template <int kWidth, int kHeight>
struct Tiles {
  static unsigned count(const Grid& grid) {
    return blocks_for(grid.width, kWidth) * blocks_for(grid.height, kHeight);
  }

  // The first cell of this block's tile.
  __device__ static int2 corner(const Grid& grid) {
    const unsigned across = (static_cast<unsigned>(grid.width) + kWidth - 1) / kWidth;
    return make_int2(blockIdx.x % across * kWidth, blockIdx.x / across * kHeight);
  }
};

__device__ inline Cell load(Fields<const float> fields, std::int64_t at) {
  return {__ldg(fields.u + at), __ldg(fields.v + at)};
}

__device__ inline void store(Fields<float> fields, std::int64_t at, Cell cell) {
  fields.u[at] = cell.u;
  fields.v[at] = cell.v;
}

// Opposite neighbours are added first, so a mirror image of the grid rounds in the same way.
__device__ inline Cell sum_around(Cell left, Cell right, Cell up, Cell down) {
  return {(left.u + right.u) + (up.u + down.u), (left.v + right.v) + (up.v + down.v)};
}

}  // namespace assay::gray_scott
