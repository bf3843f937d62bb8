// From any search to compressed rows: count, scan, ask for the output, and search again to fill it.
//
// A search has `Query query(int slot)`, and `void run(Query, Sink&)`, which gives the sink each
// point in the sphere. Whole blocks run it, and a thread without a query has one that holds
// nothing.
#pragma once

#include "assay/launch.cuh"
#include "assay/layouts/radius_search.hpp"
#include "device_wide.hpp"

namespace assay::radius_search {

constexpr int kSearchThreads = 128;
constexpr int kSearchWarps = kSearchThreads / kWarpSize;

// Spelled out, so that every kernel rounds alike: a row must be as long as it was counted.
__device__ inline float squared_length(float x, float y, float z) {
  return __fmaf_rn(x, x, __fmaf_rn(y, y, __fmul_rn(z, z)));
}

struct Query {
  Query() = default;
  __device__ Query(Sphere given, int index)
      : sphere(given), reach(squared_length(0, 0, given.r)), row(index) {}

  __device__ bool holds(float x, float y, float z) const {
    return squared_length(x - sphere.x, y - sphere.y, z - sphere.z) <= reach;
  }

  Sphere sphere{};
  float reach = -1;  // the radius, squared
  int row = -1;
};

// Sorted points carry their index in place of a fourth coordinate.
__device__ inline float4 with_index(float x, float y, float z, int index) {
  return {x, y, z, __int_as_float(index)};
}
__device__ inline int index_of(float4 point) { return __float_as_int(point.w); }
// The index of the first of `points` whose bit is set.
__device__ inline int lowest_chosen(const float4* points, unsigned bits) {
  return __float_as_int(__ldg(&points[__ffs(static_cast<int>(bits)) - 1].w));
}

__device__ inline bool any_lane(bool own) { return __any_sync(kAllLanes, own ? 1 : 0) != 0; }

__device__ inline std::int32_t* from_lane(std::int32_t* pointer, int lane) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): a shuffle takes no pointers
  return reinterpret_cast<std::int32_t*>(
      __shfl_sync(kAllLanes, reinterpret_cast<std::uintptr_t>(pointer), lane));
}

struct Counter {
  __device__ void add(int /*point*/) { ++count; }
  __device__ void add_chosen(const float4* /*points*/, unsigned bits) { count += __popc(bits); }
  __device__ void add_all(bool wanted, const float4* /*points*/, int size) {
    count += wanted ? size : 0;
  }

  int count = 0;
};

// Neighbouring lanes' rows lie far apart, so single indices would each be a trip to the L2. A lane
// gathers them in shared memory, and they leave in whole vectors or with the help of other lanes.
class Writer {
 public:
  static constexpr int kSlots = 16;
  static constexpr int kPitch = kSlots + 4;  // the odd vector spreads the lanes over the banks
  using Stage = int4[kPitch / 4];

  __device__ Writer(Stage& stage, std::int32_t* indices, std::int64_t begin, std::int64_t end)
      : slots_(&stage[0].x),
        first_(static_cast<int>(begin % 4)),
        used_(first_),
        target_(indices + begin - first_),
        end_(indices + end) {}

  __device__ void add(int point) {
    slots_[used_] = point;
    if (++used_ < kSlots) return;
#pragma unroll
    for (int k = 1; k < 4; ++k) {
      if (first_ > 0 && k >= first_) target_[k] = slots_[k];
    }
#pragma unroll
    for (int k = 0; k < kSlots / 4; ++k) {
      if (k > 0 || first_ == 0)
        reinterpret_cast<int4*>(target_)[k] = reinterpret_cast<int4*>(slots_)[k];
    }
    target_ += kSlots;
    first_ = used_ = 0;
  }

  __device__ void add_chosen(const float4* points, unsigned bits) {
    for (; bits != 0; bits &= bits - 1) add(lowest_chosen(points, bits));
  }

  // The whole warp calls it with the same points. They go to the end of each row that wants them.
  __device__ void add_all(bool wanted, const float4* points, int size) {
    constexpr int kHeld = 8;  // indices a lane, which are read once for all the rows
    if (wanted) end_ -= size;
    const unsigned wanting = __ballot_sync(kAllLanes, wanted ? 1 : 0);
    if (wanting == 0) return;
    for (int base = 0; base < size; base += kHeld * kWarpSize) {
      const int first = base + static_cast<int>(threadIdx.x % kWarpSize);
      int held[kHeld];
#pragma unroll
      for (int k = 0; k < kHeld; ++k) {
        held[k] = index_of(__ldg(points + min(first + k * kWarpSize, size - 1)));
      }
      for (unsigned lanes = wanting; lanes != 0; lanes &= lanes - 1) {
        std::int32_t* target = from_lane(end_, __ffs(static_cast<int>(lanes)) - 1);
#pragma unroll
        for (int k = 0; k < kHeld; ++k) {
          if (const int i = first + k * kWarpSize; i < size) target[i] = held[k];
        }
      }
    }
  }

  // The whole warp calls it. Each half writes what is left of one lane's row at a time.
  __device__ void finish() const {
    __syncwarp();  // or a lane would read slots that their owner has not written yet
    const int lane = threadIdx.x % kWarpSize;
    const int slot = lane % kSlots;
#pragma unroll 4
    for (int owner = lane / kSlots; owner < kWarpSize; owner += kWarpSize / kSlots) {
      std::int32_t* target = from_lane(target_, owner);
      const int range = __shfl_sync(kAllLanes, first_ * 256 + used_, owner);
      if (slot >= range / 256 && slot < range % 256) {
        target[slot] = slots_[(owner - lane) * kPitch + slot];
      }
    }
  }

 private:
  int* slots_;
  int first_;  // slots before it belong to the row before
  int used_;
  std::int32_t* target_;  // of slot 0, aligned to a vector
  std::int32_t* end_;
};

template <class Search>
__global__ void __launch_bounds__(kSearchThreads)
    count_rows(const __grid_constant__ Search search, int queries, int* counts) {
  const int slot = blockIdx.x * kSearchThreads + threadIdx.x;
  const Query query = slot < queries ? search.query(slot) : Query();
  Counter counter;
  search.run(query, counter);
  if (slot < queries) counts[query.row] = counter.count;
  if (slot == 0) counts[queries] = 0;
}

// The whole warp calls it.
template <class Search, class Sink = Writer>
__device__ void fill_row(const Search& search, const Query& query, const std::int64_t* offsets,
                         std::int32_t* indices) {
  __shared__ typename Sink::Stage stages[kSearchThreads];
  Sink writer(stages[threadIdx.x], indices, offsets[max(query.row, 0)], offsets[query.row + 1]);
  search.run(query, writer);
  writer.finish();
}

template <class Search>
__global__ void __launch_bounds__(kSearchThreads)
    fill_rows(const __grid_constant__ Search search, int queries, const std::int64_t* offsets,
              std::int32_t* indices) {
  const int slot = blockIdx.x * kSearchThreads + threadIdx.x;
  const Query query = slot < queries ? search.query(slot) : Query();
  fill_row(search, query, offsets, indices);
}

class Rows {
 public:
  Rows(const Task& task, Bind& bind)
      : task_(task),
        counts_(bind.scratch<int>(task.queries + 1)),
        scanner_(task.queries + 1, bind) {}

  // Returns the number of results.
  template <class Search>
  std::int64_t write(const Search& search, Stream stream) const {
    const unsigned blocks = blocks_for(task_.queries, kSearchThreads);
    count_rows<<<blocks, kSearchThreads, 0, stream>>>(search, task_.queries, counts_);
    scanner_.enqueue(counts_, task_.offsets, stream);
    const std::int64_t total = read_back(task_.offsets + task_.queries, stream);
    fill_rows<<<blocks, kSearchThreads, 0, stream>>>(search, task_.queries, task_.offsets,
                                                     task_.indices(total));
    return total;
  }

 private:
  const Task& task_;
  int* counts_;
  Scanner<std::int64_t> scanner_;
};

}  // namespace assay::radius_search
