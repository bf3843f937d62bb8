// The pipeline of `temporal`: rows stream through a stage for each step, in a warp's registers.
//
// A stage keeps only two rows, and neighbours come by shuffle. Each step spoils one more column at
// either side of the warp.
#pragma once

#include <cuda_pipeline_primitives.h>

#include "mirrored.cuh"
#include "temporal.cuh"

namespace assay::gray_scott::temporal {

// A vector's worth of columns from `x` on, to fetch from one row after another.
struct Columns {
  __device__ Columns(int x, int width, int pitch)
      : whole(pitch % kVector == 0 && x >= 0 && x + kVector <= width) {
    Mirrored column(x, width);
    first = column.index;
#pragma unroll
    for (int k = 1; k < kVector; ++k) offsets[k] = offsets[k - 1] + column.advance();
  }

  // Each source points at the column `first` of its field. The copies are asynchronous.
  template <int kFields>
  __device__ void fetch(float4* const (&targets)[kFields],
                        const float* const (&sources)[kFields]) const {
    if (whole) {
#pragma unroll
      for (int f = 0; f < kFields; ++f)
        __pipeline_memcpy_async(targets[f], sources[f], sizeof(float4));
      return;
    }
#pragma unroll
    for (int k = 0; k < kVector; ++k) {
#pragma unroll
      for (int f = 0; f < kFields; ++f) {
        __pipeline_memcpy_async(&targets[f]->x + k, sources[f] + offsets[k], sizeof(float));
      }
    }
  }

  bool whole;  // they are one aligned vector
  int first = 0;
  int offsets[kVector]{};
};

__device__ inline void spread(float4 from, float* to) {
  to[0] = from.x, to[1] = from.y, to[2] = from.z, to[3] = from.w;
}
__device__ inline float4 gathered(const float* from) {
  return {from[0], from[1], from[2], from[3]};
}

// `columns` are left in the row. If rows are aligned, the last vector may reach into their padding.
__device__ inline void store_vector(float* target, bool aligned, int columns, float4 values) {
  if (aligned) {
    *reinterpret_cast<float4*>(target) = values;
    return;
  }
  target[0] = values.x;
  if (columns > 1) target[1] = values.y;
  if (columns > 2) target[2] = values.z;
  if (columns > 3) target[3] = values.w;
}

// A lane's kRun neighbouring columns.
template <int kRun>
struct Row {
  float u[kRun];
  float v[kRun];
};

// What a stage keeps of one field's latest row, which is waiting for the row below it.
template <int kRun>
struct Waiting {
  // A cell's right and lower neighbours are also the upper and left neighbours of the cell down and
  // to the right, so each such sum serves twice. `own` is the part of the update without
  // neighbours.
  __device__ void push(float rate, const float (&below)[kRun], const float (&own)[kRun],
                       float (&stepped)[kRun]) {
    float pairs[kRun];
#pragma unroll
    for (int k = 0; k < kRun; ++k) {
      pairs[k] = right[k] + below[k];
      stepped[k] = __saturatef(fmaf(rate, pairs[k], partial[k]));
    }
    const float pair_before = __shfl_up_sync(kAllLanes, pairs[kRun - 1], 1);
    const float cell_after = __shfl_down_sync(kAllLanes, below[0], 1);
#pragma unroll
    for (int k = 0; k < kRun; ++k) {
      partial[k] = fmaf(rate, k > 0 ? pairs[k - 1] : pair_before, own[k]);
      right[k] = k + 1 < kRun ? below[k + 1] : cell_after;
    }
  }

  float right[kRun]{};    // each cell's right neighbour
  float partial[kRun]{};  // its update, but for the right and lower neighbours
};

// One step of the pipeline. With kUnitStep, dt must be 1, which saves one instruction in eleven.
template <int kRun, bool kUnitStep = false>
struct Stage {
  // Takes a row, and returns the row above it one step later.
  __device__ Row<kRun> push(const Rates& rates, const Row<kRun>& below) {
    Row<kRun> own;
#pragma unroll
    for (int k = 0; k < kRun; ++k) {
      const float w = kUnitStep ? below.v[k] : rates.dt * below.v[k];
      own.u[k] = fmaf(below.u[k], fmaf(-w, below.v[k], rates.u_self), rates.u_feed);
      own.v[k] = below.v[k] * fmaf(below.u[k], w, rates.v_self);
    }
    Row<kRun> stepped;
    u.push(rates.u_around, below.u, own.u, stepped.u);
    v.push(rates.v_around, below.v, own.v, stepped.v);
    return stepped;
  }

  Waiting<kRun> u;
  Waiting<kRun> v;
};

// Takes two rows through all the stages. The lower follows one stage behind, into registers that
// the upper has just freed. Any other order costs a copy of each row, or more registers a stage.
template <int kRun, bool kUnitStep, int kDepth>
__device__ void push_pair(const Rates& rates, Stage<kRun, kUnitStep> (&stages)[kDepth],
                          Row<kRun>& upper, Row<kRun>& lower) {
#pragma unroll
  for (int s = 0; s <= kDepth; ++s) {
    if (s < kDepth) upper = stages[s].push(rates, upper);
    if (s > 0) lower = stages[s - 1].push(rates, lower);
  }
}

}  // namespace assay::gray_scott::temporal
