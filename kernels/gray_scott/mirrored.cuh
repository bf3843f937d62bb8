// Where a position outside the grid lies in it, for kernels that take several steps a launch.
//
// Beyond an edge lies the grid's mirror image, which evolves as the grid does. So the cell just
// outside equals the border cell at every step, and a step needs no test for edges. A small grid
// reflects repeatedly.
#pragma once

namespace assay::gray_scott::temporal {

struct Mirrored {
  __device__ Mirrored(int position, int size) : extent(size) {
    while (position < 0 || position >= extent) {
      position = position < 0 ? -1 - position : extent - 1 - (position - extent);
      direction = -direction;
    }
    index = position;
  }
  // Returns the change in the index.
  __device__ int advance() {
    const bool turns = static_cast<unsigned>(index + direction) >= static_cast<unsigned>(extent);
    const int change = turns ? 0 : direction;
    direction = turns ? -direction : direction;
    index += change;
    return change;
  }

  int extent;
  int index = 0;
  int direction = 1;
};

}  // namespace assay::gray_scott::temporal
