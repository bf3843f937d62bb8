// A grid whose table of cells has a fixed size, however far the cloud extends.
//
// An axis with more cells than its share of the table wraps around. Distant points then share a
// cell, which costs tests but never results.
#pragma once

#include "box.cuh"

namespace assay::radius_search {

struct Axis {
  // It never falls as the coordinate rises, and but for rounding stretches no distance past
  // `scale`.
  __device__ float in_cells(float coordinate) const {
    constexpr float kFurthest = 0x1p29F;
    return fminf(fmaxf(coordinate * scale, -kFurthest), kFurthest);
  }
  __device__ int cell_at(float coordinate) const { return __float2int_rd(in_cells(coordinate)); }
  __device__ int wrap(int cell) const {
    const int offset = min(max(cell, first), last) - first;
    return offset < size ? offset : offset % size;
  }

  struct Span {
    int start;  // wrapped
    int cells;  // at most once around; 0 if the cloud is out of reach
  };
  __device__ int lowest(float centre, float radius) const {
    return max(cell_at(__fsub_rd(centre, radius)), first);
  }
  __device__ Span span(float from, float to, float radius) const {
    const int low = lowest(from, radius);
    const int high = min(cell_at(__fadd_ru(to, radius)), last);
    return {wrap(low), min(max(high - low + 1, 0), size)};
  }

  float scale;  // cells a unit of length
  int first;    // the cloud's cells, unwrapped
  int last;
  int size;
};

struct Cells {
  // Cells along x lie side by side, so finer ones trim a run at no cost in runs. At most:
  static constexpr float kFinerAlongX = 2;

  Cells() = default;
  __device__ Cells(const Box& box, float side, int table_size) {
    const auto axis = [](float scale, float low, float high) {
      Axis made{scale, 0, 0, 1};
      if (!(low <= high)) return made;  // no points
      made.first = made.cell_at(low);
      made.last = made.cell_at(high);
      made.size = made.last - made.first + 1;
      return made;
    };
    x = axis(kFinerAlongX / side, box.low.x, box.high.x);
    y = axis(1 / side, box.low.y, box.high.y);
    z = axis(1 / side, box.low.z, box.high.z);
    if (static_cast<double>(x.size) * y.size * z.size <= table_size) return;
    // Cells that are less fine cost less than wrapping around. A cloud's ends may add one each.
    const auto room = static_cast<float>(table_size / (static_cast<double>(y.size) * z.size));
    if (const float finer = kFinerAlongX * (room - 2) / static_cast<float>(x.size); finer >= 1) {
      x = axis(finer / side, box.low.x, box.high.x);
      if (static_cast<double>(x.size) * y.size * z.size <= table_size) return;
    }
    // Shorter axes stay whole, and the others are cut to the one length that fills the table.
    const int shortest = min(x.size, min(y.size, z.size));
    const int middle = max(min(x.size, y.size), min(max(x.size, y.size), z.size));
    int limit = static_cast<int>(cbrt(static_cast<double>(table_size)));
    if (shortest < limit) {
      const int left = table_size / shortest;
      limit = static_cast<int>(sqrt(static_cast<double>(left)));
      if (middle < limit) limit = left / middle;
    }
    x.size = min(x.size, limit);
    y.size = min(y.size, limit);
    z.size = min(z.size, limit);
  }

  __device__ int row_start(int wrapped_y, int wrapped_z) const {
    return (wrapped_z * y.size + wrapped_y) * x.size;
  }
  __device__ int index_at(float at_x, float at_y, float at_z) const {
    return row_start(y.wrap(y.cell_at(at_y)), z.wrap(z.cell_at(at_z))) + x.wrap(x.cell_at(at_x));
  }

  Axis x;
  Axis y;
  Axis z;
};

}  // namespace assay::radius_search
