// `Rows` without the second search, for rows of up to 32 points.
//
// A row's place in the output is known only after the count. A short row waits in a stash
// meanwhile, which takes 128 bytes a query, and is then copied. Only rows that overflowed are
// searched for again, and then warps with none leave early, so the search must not wait for its
// block.
#pragma once

#include <cstdint>

#include "rows.cuh"

namespace assay::radius_search {

// Counts a row, and keeps it if it is short, so that it need not be searched for again.
class Stasher {
 public:
  static constexpr int kCapacity = 32;          // one cache line
  static constexpr int kPitch = kCapacity + 4;  // the odd vector takes what does not fit
  using Stage = int4[kPitch / 4];

  __device__ explicit Stasher(Stage& stage) : stage_(stage) {}

  __device__ void add(int point) { (&stage_->x)[min(count_++, kCapacity)] = point; }
  // `indices` are those of 32 points, in shared memory.
  __device__ void add_staged(const float4* indices, unsigned bits) {
    int slot = count_;
    count_ += __popc(bits);
    if (overflowed()) return;
    for (; bits != 0; bits &= bits - 1)
      (&stage_->x)[slot++] = __float_as_int((&indices->x)[__ffs(static_cast<int>(bits)) - 1]);
  }
  __device__ void add_chosen(const float4* points, unsigned bits) {
    if (count_ + __popc(bits) > kCapacity) {
      count_ += __popc(bits);
      return;
    }
    for (; bits != 0; bits &= bits - 1) add(lowest_chosen(points, bits));
  }
  __device__ void add_all(bool wanted, const float4* points, int size) {
    if (!wanted) return;
    if (count_ + size > kCapacity) {
      count_ += size;
    } else {
      for (int i = 0; i < size; ++i) add(index_of(__ldg(points + i)));
    }
  }

  // For a row that is unlikely to fit. It then counts as overflowed, however short it turns out.
  __device__ void give_up() { has_given_up_ = true; }

  __device__ int count() const { return count_; }
  __device__ bool overflowed() const { return count_ > kCapacity || has_given_up_; }

  // The whole warp calls it. Whole sectors leave, since a partly written one must first be read.
  __device__ void finish(int row, std::int32_t* stash) const {
    constexpr int kVectors = kCapacity / 4;
    constexpr int kSector = 8;  // indices
    const int kept = count_ > kCapacity ? 0 : count_;
    // unstash() goes by the length alone, and skips entries of -1.
    for (int i = 0; has_given_up_ && i < kept; ++i) (&stage_->x)[i] = -1;
    __syncwarp();  // or a lane would read indices that their owner has not written yet
    const int lane = threadIdx.x % kWarpSize;
    const int vector = lane % kVectors;
#pragma unroll
    for (int turn = 0; turn < kVectors; ++turn) {
      const int owner = turn * (kWarpSize / kVectors) + lane / kVectors;
      const std::int64_t place = __shfl_sync(kAllLanes, row, owner);
      if (4 * vector / kSector * kSector >= __shfl_sync(kAllLanes, kept, owner)) continue;
      __stcs(reinterpret_cast<int4*>(stash + place * kCapacity) + vector,
             stage_[(owner - lane) * (kPitch / 4) + vector]);
    }
  }

 private:
  int4* stage_;
  int count_ = 0;
  bool has_given_up_ = false;
};

// What the count leaves for the fill.
struct Tally {
  __host__ __device__ RowLengths lengths() const { return {count_bytes, counts}; }

  int queries;
  int* counts;
  std::int32_t* stash;
  unsigned* overflowed;  // a bit for each slot
  std::uint8_t* count_bytes = nullptr;
};

// How long rows are written, and how many blocks of each kernel must fit on a multiprocessor; 0
// leaves that to the compiler.
struct PlainTuning {
  using RowWriter = Writer;
  static constexpr int kCountingBlocks = 0;
  static constexpr int kFillingBlocks = 0;
};

template <class Search, class Tuning = PlainTuning>
__global__ void __launch_bounds__(kSearchThreads, Tuning::kCountingBlocks)
    count_and_stash(const __grid_constant__ Search search, Tally tally) {
  __shared__ Stasher::Stage stages[kSearchThreads];
  const int slot = blockIdx.x * kSearchThreads + threadIdx.x;
  const Query query = slot < tally.queries ? search.query(slot) : Query();
  Stasher stasher(stages[threadIdx.x]);
  search.run(query, stasher);
  stasher.finish(query.row, tally.stash);

  const unsigned overflowed = __ballot_sync(kAllLanes, stasher.overflowed() ? 1 : 0);
  if (slot % kWarpSize == 0) tally.overflowed[slot / kWarpSize] = overflowed;
  if (slot < tally.queries) tally.lengths().set(query.row, stasher.count());
  if (slot == 0) tally.lengths().set(tally.queries, 0);
}

// A warp moves 32 rows that follow each other. Each half takes one row at a time.
__device__ inline void unstash(const Tally& tally, int row, const std::int64_t* offsets,
                               std::int32_t* indices) {
  constexpr int kHalf = kWarpSize / 2;
  static_assert(Stasher::kCapacity == 2 * kHalf);
  const int lane = threadIdx.x % kWarpSize;
  const std::int64_t begin = offsets[min(row, tally.queries)];
  const std::int64_t count = offsets[min(row + 1, tally.queries)] - begin;
  const int kept = count > Stasher::kCapacity ? 0 : static_cast<int>(count);
  const std::int32_t* stash = tally.stash + std::int64_t{row - lane} * Stasher::kCapacity;

  for (int first = 0; any_lane(first < kept); first += kHalf) {
    const int entry = first + lane % kHalf;
    std::int32_t found[kHalf];  // all the loads are in flight before the first store
#pragma unroll
    for (int turn = 0; turn < kHalf; ++turn) {
      const int owner = 2 * turn + lane / kHalf;
      const bool held = entry < __shfl_sync(kAllLanes, kept, owner);
      found[turn] = held ? __ldcs(stash + (owner * Stasher::kCapacity + entry)) : -1;
    }
#pragma unroll
    for (int turn = 0; turn < kHalf; ++turn) {
      const std::int64_t target = __shfl_sync(kAllLanes, begin, 2 * turn + lane / kHalf);
      if (found[turn] >= 0) indices[target + entry] = found[turn];
    }
  }
}

// Threads copy the stashed rows in the output's order, and search for the others in the search's.
template <class Search, class Tuning = PlainTuning>
__global__ void __launch_bounds__(kSearchThreads, Tuning::kFillingBlocks)
    fill_from_stash(const __grid_constant__ Search search, Tally tally, const std::int64_t* offsets,
                    std::int32_t* indices) {
  const int slot = blockIdx.x * kSearchThreads + threadIdx.x;
  const unsigned overflowed = tally.overflowed[slot / kWarpSize];
  unstash(tally, slot, offsets, indices);
  if (overflowed == 0) return;

  const Query query = (overflowed >> (slot % kWarpSize) & 1U) != 0 ? search.query(slot) : Query();
  fill_row<Search, typename Tuning::RowWriter>(search, query, offsets, indices);
}

class StashedRows {
 public:
  StashedRows(const Task& task, Bind& bind)
      : task_(task),
        blocks_(blocks_for(task.queries, kSearchThreads)),
        tally_{
            task.queries, bind.scratch<int>(task.queries + 1),
            bind.scratch<std::int32_t>(std::int64_t{blocks_} * kSearchThreads * Stasher::kCapacity),
            bind.scratch<unsigned>(std::int64_t{blocks_} * kSearchWarps)},
        scanner_(task.queries + 1, bind) {
    if (task.queries >= RowLengths::kLeastForBytes)
      tally_.count_bytes = bind.scratch<std::uint8_t>(task.queries + 1);
  }

  // Returns the number of results.
  template <class Search, class Tuning = PlainTuning>
  std::int64_t write(const Search& search, Stream stream, Tuning /*tuning*/ = {}) const {
    return write_by(count_and_stash<Search, Tuning>, fill_from_stash<Search, Tuning>, search,
                    stream);
  }

  // The same, by kernels that use the stash in a way of their own.
  template <class Count, class Fill, class Search>
  std::int64_t write_by(Count count, Fill fill, const Search& search, Stream stream) const {
    count<<<blocks_, kSearchThreads, 0, stream>>>(search, tally_);
    scanner_.enqueue(tally_.lengths(), task_.offsets, stream);
    const std::int64_t total = read_back(task_.offsets + task_.queries, stream);
    fill<<<blocks_, kSearchThreads, 0, stream>>>(search, tally_, task_.offsets,
                                                 task_.indices(total));
    return total;
  }

 private:
  const Task& task_;
  unsigned blocks_;
  Tally tally_;
  Scanner<std::int64_t> scanner_;
};

}  // namespace assay::radius_search
