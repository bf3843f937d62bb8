// Hopper's bulk tensor copies, and the barriers in shared memory that await them.
#pragma once

#include <cuda.h>

#include "assay/tensor_cores.cuh"

namespace assay::hopper {

// It completes a phase once its arrivals, and the bytes that were announced, are all in.
// NOLINTBEGIN(readability-make-member-function-const): the assembly changes the state
class Barrier {
 public:
  __device__ void init(int arrivals) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(address()), "r"(arrivals)
                 : "memory");
  }
  __device__ void arrive_expecting(int bytes) {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(address()),
                 "r"(bytes)
                 : "memory");
  }
  // At this barrier in block `rank` of the cluster.
  __device__ void arrive_in(int rank) {
    asm volatile(
        "{ .reg .b32 there; mapa.shared::cluster.u32 there, %0, %1;"
        "mbarrier.arrive.shared::cluster.b64 _, [there]; }" ::"r"(address()),
        "r"(rank)
        : "memory");
  }
  __device__ void await(int parity) {
    asm volatile(
        "{ .reg .pred done; again: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1;"
        "@!done bra again; }" ::"r"(address()),
        "r"(parity)
        : "memory");
  }
  __device__ std::uint32_t address() const { return shared_address(&state_); }

 private:
  std::uint64_t state_;
};
// NOLINTEND(readability-make-member-function-const)

__device__ inline int cluster_rank() {
  int rank = 0;  // NOLINT(misc-const-correctness): the assembly writes it
  asm("mov.u32 %0, %%cluster_ctarank;" : "=r"(rank));
  return rank;
}

__device__ inline void sync_cluster() {
  asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
}

// The same, where no block reads afterwards what another wrote, so that no store is waited for.
__device__ inline void await_cluster() {
  asm volatile("barrier.cluster.arrive.relaxed; barrier.cluster.wait;" ::: "memory");
}

// So that the first copy need not wait for it.
__device__ inline void prefetch(const CUtensorMap& map) {
  asm volatile("prefetch.tensormap [%0];" ::"l"(&map) : "memory");
}

// The box of `map` whose corner is (column, row). What lies outside the matrix becomes zeros.
__device__ inline void load_box(std::uint32_t tile, const CUtensorMap& map, int column, int row,
                                const Barrier& barrier) {
  asm volatile(
      "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, "
      "%3}], [%4];" ::"r"(tile),
      "l"(&map), "r"(column), "r"(row), "r"(barrier.address())
      : "memory");
}

// The same, to that place and barrier in each block of the mask `ranks`.
__device__ inline void load_box_for(std::uint16_t ranks, std::uint32_t tile, const CUtensorMap& map,
                                    int column, int row, const Barrier& barrier) {
  asm volatile(
      "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
      ".multicast::cluster [%0], [%1, {%2, %3}], [%4], %5;" ::"r"(tile),
      "l"(&map), "r"(column), "r"(row), "r"(barrier.address()), "h"(ranks)
      : "memory");
}

// What lies outside the matrix is dropped.
__device__ inline void store_box(const CUtensorMap& map, int column, int row, std::uint32_t tile) {
  asm volatile(
      "cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {%1, %2}], [%3];"
      "cp.async.bulk.commit_group;" ::"l"(&map),
      "r"(column), "r"(row), "r"(tile)
      : "memory");
}

// Until all but the last kLeft stores have read their tiles.
template <int kLeft>
__device__ void await_stores() {
  asm volatile("cp.async.bulk.wait_group.read %0;" ::"n"(kLeft) : "memory");
}

// What the L2 fetches where it misses: a box's row, or the next box's as well.
enum class Fetch : std::uint8_t { kRow, kTwoRows };

// Of a C-ordered matrix of 16-bit elements, in boxes of `box_rows` rows of kRowBytes.
CUtensorMap tensor_map(const void* matrix, int rows, int columns, int box_rows,
                       Fetch fetch = Fetch::kTwoRows);

}  // namespace assay::hopper
