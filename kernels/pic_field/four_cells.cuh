// Reading the density with 16-byte accesses.
#pragma once

#include "assay/layouts/pic_field.hpp"

namespace assay::pic_field {

// The four cells from `first` on; zero past the end of the line. With kOnce they are the first to
// leave the caches.
template <bool kOnce>
__device__ void read_four_cells(const Grid& grid, int first, double (&values)[4]) {
  if (first + 4 <= grid.cells) {
    const auto* pairs = reinterpret_cast<const double2*>(grid.density + first);
    const double2 low = kOnce ? __ldcs(pairs) : pairs[0];
    const double2 high = kOnce ? __ldcs(pairs + 1) : pairs[1];
    values[0] = low.x, values[1] = low.y, values[2] = high.x, values[3] = high.y;
    return;
  }
#pragma unroll
  for (int k = 0; k < 4; ++k) values[k] = first + k < grid.cells ? grid.density[first + k] : 0;
}

}  // namespace assay::pic_field
