// The runs of sorted points that a sphere must test: one for each row of cells along x.
#pragma once

#include "cell_sort.cuh"
#include "rows.cuh"

namespace assay::radius_search::grid {

// Blocks of a search that must fit on a multiprocessor, to hide the latency of its loads.
#if __CUDA_ARCH__ >= 800
constexpr int kBusyBlocks = 10;
#else
constexpr int kBusyBlocks = 8;
#endif

// Negative if the offset is too long. Spelled out, so that every kernel rounds alike.
__device__ inline int margin(float reach, float x, float y, float z) {
  return __float_as_int(__fmaf_rn(-x, x, __fmaf_rn(-y, y, __fmaf_rn(-z, z, reach))));
}
// A ball is a centre, and then the radius squared.
__device__ inline int margin(float4 ball, float x, float y, float z) {
  return margin(ball.w, x - ball.x, y - ball.y, z - ball.z);
}
__device__ inline float4 ball_of(const Query& query) {
  return {query.sphere.x, query.sphere.y, query.sphere.z, query.reach};
}

// No point that is further away has a margin, however that rounds or underflows. So a row does not
// depend on which other cells are searched as well, and it is filled as long as it was counted.
__device__ inline float furthest_within(float radius) {
  return __fmaf_ru(radius, 1 + 0x1p-20F, fminf(radius, 0x1p-70F));
}

// The query in this slot of the cells' order.
__device__ inline Query sorted_query(const SortedCloud& cloud, int slot) {
  const float4 centre = cloud.items[cloud.survey->apart != 0 ? cloud.count + slot : slot];
  const float radius = cloud.spheres[cloud.survey->unequal != 0 ? index_of(centre) : 0].r;
  return {{centre.x, centre.y, centre.z, radius}, index_of(centre)};
}

struct Run {
  __device__ bool empty() const { return begin >= end; }

  int begin = 0;
  int end = 0;
};

// The cells that a search must read.
struct Footprint {
  // Of all spheres of up to that radius whose centres lie in the box.
  __device__ Footprint(const Cells& cells, float3 low, float3 high, float radius)
      : x(cells.x.span(low.x, high.x, furthest_within(radius))),
        y(cells.y.span(low.y, high.y, furthest_within(radius))),
        z(cells.z.span(low.z, high.z, furthest_within(radius))) {
    if (y.cells == 0 || z.cells == 0) x.cells = 0;
  }
  __device__ Footprint(const Cells& cells, const Query& query, bool is_refused)
      : Footprint(cells, {query.sphere.x, query.sphere.y, query.sphere.z},
                  {query.sphere.x, query.sphere.y, query.sphere.z}, query.sphere.r) {
    if (query.row < 0 || is_refused) x.cells = 0;
  }

  __device__ bool empty() const { return x.cells == 0; }

  Axis::Span x;
  Axis::Span y;
  Axis::Span z;
};

// The run of the cells from `from` up to `to` along x. y and z may have gone once around.
__device__ inline Run run_in_row(const int* starts, const Cells& cells, int from, int to, int y,
                                 int z) {
  const auto wrapped = [](unsigned cell, unsigned size) {
    return static_cast<int>(min(cell, cell - size));
  };
  const int row = cells.row_start(wrapped(y, cells.y.size), wrapped(z, cells.z.size));
  return {__ldg(starts + (row + from)), __ldg(starts + (row + to))};
}

// Where the cells wrap around along x, all rows come again for the rest.
template <class Visit>
__device__ void for_each_run(const int* starts, const Cells& cells, const Footprint& footprint,
                             Visit visit) {
  const auto& [x, y, z] = footprint;
#pragma unroll 1
  for (int from = x.start, end = x.start + x.cells; from < end; from = 0, end -= cells.x.size) {
#pragma unroll 1
    for (int k = z.start; k < z.start + z.cells; ++k) {
#pragma unroll 1
      for (int j = y.start; j < y.start + y.cells; ++j)
        visit(run_in_row(starts, cells, from, min(end, cells.x.size), j, k));
    }
  }
}

// The same runs by their numbers. Past the last they are empty.
__device__ inline Run nth_run(const int* starts, const Cells& cells, const Footprint& footprint,
                              int n) {
  const auto& [x, y, z] = footprint;
  const int rows = y.cells * z.cells;
  const bool is_again = n >= rows;
  const int row = is_again ? n - rows : n;
  const int end = x.start + x.cells - (is_again ? cells.x.size : 0);
  if (footprint.empty() || row >= rows || end <= 0) return {};
  return run_in_row(starts, cells, is_again ? 0 : x.start, min(end, cells.x.size),
                    y.start + row % y.cells, z.start + row / y.cells);
}

__device__ inline Run middle_run(const int* starts, const Cells& cells,
                                 const Footprint& footprint) {
  if (footprint.empty()) return {};
  const auto& [x, y, z] = footprint;
  return run_in_row(starts, cells, x.start, min(x.start + x.cells, cells.x.size),
                    y.start + y.cells / 2, z.start + z.cells / 2);
}

}  // namespace assay::radius_search::grid
