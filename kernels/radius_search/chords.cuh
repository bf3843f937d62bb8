// A sphere's runs, each cut to the sphere's chord in its row. For equal radii, which span three
// cells, that would cost more than it saves.
#pragma once

#include "cell_runs.cuh"

namespace assay::radius_search::grid {

// Two vectors, since other lanes read it from shared memory.
class alignas(16) Chords {
 public:
  Chords() = default;
  __device__ Chords(const Cells& cells, const Sphere& sphere, const Footprint& footprint) {
    const auto& [x, y, z] = footprint;
    const auto centre = [&](const Axis& axis, float at) {
      return axis.in_cells(at) - static_cast<float>(axis.lowest(at, furthest_within(sphere.r)));
    };
    // Once around, a nearer cell may share any of them, so that axis cuts nothing.
    centre_ = {centre(cells.x, sphere.x), y.cells == cells.y.size ? NAN : centre(cells.y, sphere.y),
               z.cells == cells.z.size ? NAN : centre(cells.z, sphere.z)};
    // Wider by all that coordinates and distances may round or underflow.
    const float rounding = 0x1p-20F * (fabsf(sphere.x) + fabsf(sphere.y) + fabsf(sphere.z));
    const float radius = (sphere.r * (1 + kSlack) + rounding + 0x1p-60F) * cells.y.scale + kSlack;
    reach_ = x.cells == cells.x.size ? kBoundless : fminf(radius * radius, kBoundless);
    start_ = {x.start, y.start, z.start};
    x_cells_ = x.cells;
    y_cells_ = footprint.empty() ? 1 : y.cells;
    z_cells_ = footprint.empty() ? 1 : z.cells;
  }

  // At least one. Where the cells wrap around along x, all rows come again for the rest.
  __device__ int count(const Cells& cells) const {
    return y_cells_ * z_cells_ * (start_.x + x_cells_ > cells.x.size ? 2 : 1);
  }

  __device__ Run nth(const int* starts, const Cells& cells, int n, bool is_wanted) const {
    // Exact for numbers as small as these.
    int k = static_cast<int>(__fdividef(static_cast<float>(n) + 0.5F, y_cells_));
    const int j = n - k * y_cells_;
    int start = start_.x;
    if (const int layers = z_cells_; k >= layers) k -= layers, start -= cells.x.size;

    const float across = gap(j, centre_.y);
    const float up = gap(k, centre_.z);
    const float left = reach_ - across * across - up * up;
    const float chord = __fdividef(cells.x.scale, cells.y.scale) * left * rsqrtf(left);
    const int from = max(start + max(__float2int_rd(centre_.x - chord), 0), 0);
    const int to =
        min(start + min(__float2int_rd(centre_.x + chord), x_cells_ - 1) + 1, cells.x.size);
    if (!is_wanted || left < kSlack * kSlack / 2 || from >= to) return {};
    return run_in_row(starts, cells, from, to, start_.y + j, start_.z + k);
  }

 private:
  static constexpr float kSlack = 0x1p-10F;
  static constexpr float kBoundless = 1e30F;

  // From the centre to the n-th cell; 0 from NaN.
  __device__ static float gap(int n, float centre) {
    return fmaxf(fabsf(static_cast<float>(n) + 0.5F - centre) - 0.5F, 0);
  }

  float3 centre_;  // in cells, from the start
  float reach_;    // the radius in cells, squared
  int3 start_;
  // The widest radius that is not refused, and the coarsest floats, span under 400 cells.
  unsigned x_cells_ : 10;
  unsigned y_cells_ : 10;
  unsigned z_cells_ : 10;
};

}  // namespace assay::radius_search::grid
