// The runs of sorted points that one sphere must test: one for each row of cells along x.
#pragma once

#include "cell_sort.cuh"

namespace assay::radius_search::grid {

struct Run {
  __device__ bool empty() const { return begin >= end; }

  int begin = 0;
  int end = 0;
};

// A sphere's span along one axis, and where in it the centre is.
struct Reach : Axis::Span {
  Reach() = default;
  __device__ Reach(const Axis& axis, float at, float radius)
      : Span(axis.span(at, radius)),
        size(axis.size),
        centre(axis.in_cells(at) - static_cast<float>(axis.lowest(at, radius))) {}

  __device__ int wrapped(int n) const { return start + n - (start + n < size ? 0 : size); }
  // In cells, from the centre to the n-th. Once around, a nearer cell may share that one.
  __device__ float gap(int n) const {
    return cells == size ? 0 : fmaxf(fabsf(static_cast<float>(n) + 0.5F - centre) - 0.5F, 0);
  }

  int size;      // the axis's
  float centre;  // in cells, from the start
};

// Where radii differ, each run is cut to the sphere's chord in its row; for equal ones that costs
// more than it saves. Where the cells wrap around along x, all rows come again for the rest.
class CellRuns {
 public:
  __device__ CellRuns(const SortedCloud& cloud, const Sphere& sphere, bool wanted)
      : starts_(cloud.starts) {
    const Cells cells = cloud.survey->cells;
    x_ = Reach(cells.x, sphere.x, sphere.r);
    y_ = Reach(cells.y, sphere.y, sphere.r);
    z_ = Reach(cells.z, sphere.z, sphere.r);
    if (!wanted || y_.cells == 0 || z_.cells == 0) x_.cells = 0;
    if (cloud.survey->unequal == 0 || x_.cells == x_.size) return;
    // Wider by all that coordinates and distances may round or underflow.
    const float rounding = 0x1p-20F * (fabsf(sphere.x) + fabsf(sphere.y) + fabsf(sphere.z));
    const float radius = (sphere.r * (1 + kSlack) + rounding + 0x1p-60F) * cells.y.scale + kSlack;
    reach_ = fminf(radius * radius, kBoundless);
    finer_ = __fdividef(cells.x.scale, cells.y.scale);
  }

  // Quicker than `next`, where lanes need not keep in step. Without kCut, no run is cut.
  template <bool kCut, class Visit>
  __device__ void for_each(Visit visit) {
#pragma unroll 1
    for (; !done(); wrap_around()) {
#pragma unroll 1
      for (int k = 0; k < z_.cells; ++k) {
#pragma unroll 1
        for (int j = 0; j < y_.cells; ++j) visit(at<kCut>(j, k));
      }
    }
  }

  __device__ bool done() const { return first_ >= x_.cells; }

  __device__ Run next() {
    const Run run = at(j_, k_);
    if (++j_ < y_.cells) return run;
    j_ = 0;
    if (++k_ < z_.cells) return run;
    k_ = 0;
    wrap_around();
    return run;
  }

  // The one through the sphere's centre, or near it.
  __device__ Run middle() const {
    const auto row = [](const Reach& span) {
      return min(max(static_cast<int>(span.centre), 0), span.cells - 1);
    };
    return at(row(y_), row(z_));
  }

 private:
  static constexpr float kSlack = 0x1p-10F;
  static constexpr float kBoundless = 1e30F;

  __device__ void wrap_around() {
    first_ = x_.size - x_.start;
    x_.start -= x_.size;
  }

  template <bool kCut = true>
  __device__ Run at(int j, int k) const {
    int from = first_;
    int to = min(x_.cells, x_.size - x_.start) - 1;
    if (kCut && reach_ > 0) {
      const float left = reach_ - y_.gap(j) * y_.gap(j) - z_.gap(k) * z_.gap(k);
      const float chord = finer_ * left * rsqrtf(left);
      from = max(__float2int_rd(x_.centre - chord), from);
      to = min(__float2int_rd(x_.centre + chord), to);
      if (left < kSlack * kSlack / 2 || from > to) return {};
    }
    const int row = (z_.wrapped(k) * y_.size + y_.wrapped(j)) * x_.size + x_.start;
    return {__ldg(starts_ + (row + from)), __ldg(starts_ + (row + to + 1))};
  }

  const int* starts_;
  Reach x_;
  Reach y_;
  Reach z_;
  float reach_ = 0;  // the radius in cells, squared; 0 if runs are not cut
  float finer_ = 0;  // cells along x to one along y
  int first_ = 0;    // cell of the span along x, in this round
  int j_ = 0;
  int k_ = 0;
};

}  // namespace assay::radius_search::grid
