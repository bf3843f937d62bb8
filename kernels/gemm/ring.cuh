// A ring of stages in shared memory: one thread fills them by bulk copies, and warpgroups multiply.
#pragma once

#include <algorithm>

#include "../warps.cuh"
#include "bulk_copies.cuh"
#include "products.cuh"
#include "tiles.cuh"

namespace assay::hopper {

constexpr int kDepth = kRowBytes / 2;  // the terms of each sum that a stage holds
constexpr int kGroupRows = 64;
constexpr int kMostSharedBytes = 227 * 1024;

// A bulk copy fills in the rows beyond a matrix more slowly than it loads real ones. So no tile
// starts later than this: the last ones overlap others, and store the same sums again. It is a
// multiple of 16, which fragments and vectors need.
__host__ __device__ constexpr int last_start(int extent, int tile_rows) {
  return static_cast<int>(std::max<std::int64_t>(ceil_div(extent, 16) * 16 - tile_rows, 0));
}

// True in one lane of a whole warp. Under any other condition each copy is a loop over the lanes.
__device__ inline bool is_elected() {
  int elected = 0;  // NOLINT(misc-const-correctness): the assembly writes it
  asm volatile("{ .reg .pred is; elect.sync _|is, 0xFFFFFFFF; selp.b32 %0, 1, 0, is; }"
               : "=r"(elected));
  return elected != 0;
}

// For each stage that a ring may have.
struct Barriers {
  static constexpr int kStages = 16;

  // All threads call it, and must then meet. One lane in each of four warps does the work. Lanes of
  // one warp would take turns, each behind a fence, for 55 ns a stage.
  __device__ void set_up(int loaders, int readers) {
    constexpr int kWarps = kWarpgroup / kWarpSize;
    const int warp = warp_index();
    if (warp >= kWarps || !is_elected()) return;
#pragma unroll
    for (int i = 0; i < kStages; i += kWarps) {
      filled[warp + i].init(loaders);
      emptied[warp + i].init(readers);
    }
    asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
  }

  Barrier filled[kStages];
  Barrier emptied[kStages];  // by each warp that reads the stage, in every block that it goes to
};

// A place in the ring.
struct Cursor {
  int stage = 0;
  int parity = 0;

  __device__ void advance(int stages) {
    stage = stage + 1 == stages ? 0 : stage + 1;
    parity ^= stage == 0 ? 1 : 0;
  }
};

// What a warpgroup sees of the ring.
struct Ring {
  int stages;
  std::uint32_t stage_bytes;
  std::uint32_t a;  // the address of its own 64 rows in the first stage
  std::uint32_t b;
  Barrier* filled;
};

// Sums over the next `steps` stages, of which there is at least one. Calls release(stage) for each
// once it has been read.
template <class In, int kWidth, class Release>
__device__ void sum_stages(const Ring& ring, int steps, Cursor& at, float* sums, Release release) {
  int previous = 0;
#pragma unroll 1
  for (int step = 0; step < steps; ++step, at.advance(ring.stages)) {
    const std::uint64_t a = descriptor(ring.a + at.stage * ring.stage_bytes);
    const std::uint64_t b = descriptor(ring.b + at.stage * ring.stage_bytes);
    ring.filled[at.stage].await(at.parity);
    begin_products();
#pragma unroll
    for (int along = 0; along < kDepth / 8; along += 2)
      start_product<In, kWidth>(sums, a + along, b + along, static_cast<int>(step + along > 0));
    commit_products();
    await_products<1>();  // the step before has read its stage
    if (step > 0) release(previous);
    previous = at.stage;
  }
  await_products<0>();
  settle<kWidth / 2>(sums);
  release(previous);
}

// A warp's sums of 16 rows by 16 columns, as 16-bit elements. Lane i gives the address of row i %
// 16, from column i / 16 * 8 on.
template <class Out>
__device__ void store_matrices(std::uint32_t address, const float* eight) {
  using gemm::packed_pair;
  asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(address),
               "r"(packed_pair<Out>(eight[0], eight[1])), "r"(packed_pair<Out>(eight[2], eight[3])),
               "r"(packed_pair<Out>(eight[4], eight[5])), "r"(packed_pair<Out>(eight[6], eight[7]))
               : "memory");
}

// The launch's shared memory, from its first address at which a tile may lie.
__device__ inline std::byte* aligned_shared_memory() {
  extern __shared__ std::byte space[];
  return space + (0U - shared_address(space)) % kTileAlignment;
}

}  // namespace assay::hopper
