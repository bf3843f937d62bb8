// A survey chooses the cells. Then the items of each cell are counted, and put in their places.
#include "cell_sort.cuh"

#include <algorithm>
#include <cub/block/block_reduce.cuh>

#include "rows.cuh"

namespace assay::radius_search::grid {
namespace {

constexpr int kThreads = 256;
constexpr unsigned kSurveyBlocks = 512;
constexpr int kManyInACell = 16;
constexpr int kMostInACell = 1 << 15;
constexpr float kWidestRadius = 16;  // over the typical one

// Counting and placing jump about in the table and the items. Once those outgrow the L2, it pays to
// sort into slabs of neighbouring cells first.
constexpr int kLeastForSlabs = 2'000'000;  // points or queries
constexpr int kSlabsATable = 64;
constexpr int kSlabs = 2 * kSlabsATable;
constexpr int kSlabRun = 8;  // items a thread
static_assert(kSlabs <= kThreads);

struct RadiusTally {
  __device__ RadiusTally operator+(RadiusTally other) const {
    return {log_sum + other.log_sum, count + other.count, fmaxf(largest, other.largest)};
  }
  float log_sum = 0;
  float count = 0;
  float largest = 0;
};

__device__ void choose_cells(Survey& survey, int table_size) {
  const Box box = survey.box.get();
  const float radius_count = __ldcg(&survey.radius_count);
  const float largest = __int_as_float(__ldcg(&survey.largest));
  const float furthest = fmaxf(fmaxf(fmaxf(-box.low.x, box.high.x), fmaxf(-box.low.y, box.high.y)),
                               fmaxf(-box.low.z, box.high.z));
  // A little over the geometric mean, so that rounding does not add a row of cells.
  const float typical =
      radius_count > 0 ? 1.01F * exp2f(__ldcg(&survey.log_radii) / radius_count) : 0;
  const float side = fminf(fmaxf(fmaxf(typical, furthest * 0x1p-40F), 1e-30F), 1e30F);
  const int entries = __ldcg(&survey.apart) != 0 ? table_size : 2 * table_size;
  // A run costs as much as several points, and wide spheres have many. So they get wider cells.
  const float for_radii = fminf(fmaxf(0.7F * largest, side), 1.5F * side);
  survey.cells =
      Cells(box, radius_count > 0 ? for_radii : fmaxf(furthest * 0x1p-20F, side), entries);
  if (fminf(largest, 1e30F) > kWidestRadius * side) {
    survey.refusal = static_cast<int>(Refusal::kTooWide);
  }
}

__global__ void __launch_bounds__(kThreads) take_survey(SortedCloud cloud, int* any_unequal) {
  using Reduce = cub::BlockReduce<RadiusTally, kThreads>;
  __shared__ Reduce::TempStorage storage;
  Box box;
  RadiusTally radii;
  bool apart = cloud.count != cloud.queries;
  bool unequal = false;
  const float first_radius = cloud.queries > 0 ? cloud.spheres[0].r : 0;
#pragma unroll 4
  for (int i = blockIdx.x * kThreads + threadIdx.x; i < max(cloud.count, cloud.queries);
       i += gridDim.x * kThreads) {
    const Point point = i < cloud.count ? cloud.points[i] : Point{NAN, NAN, NAN};
    const Sphere sphere = i < cloud.queries ? cloud.spheres[i] : Sphere{};
    box.include(point.x, point.y, point.z);
    apart |= sphere.x != point.x || sphere.y != point.y || sphere.z != point.z;
    unequal |= i < cloud.queries && sphere.r != first_radius;
    if (sphere.r > 0) radii = radii + RadiusTally{__log2f(sphere.r), 1, sphere.r};
  }

  // One thread speaks for the block: all blocks meet on the same few words.
  Survey& survey = *cloud.survey;
  apart = __syncthreads_or(apart ? 1 : 0) != 0;
  unequal = __syncthreads_or(unequal ? 1 : 0) != 0;
  radii = Reduce(storage).Sum(radii);
  survey.box.include_block<kThreads>(box);
  if (threadIdx.x != 0) return;
  if (apart) survey.apart = 1;
  if (unequal) survey.unequal = 1;
  atomicAdd(&survey.log_radii, radii.log_sum);
  atomicAdd(&survey.radius_count, radii.count);
  atomicMax(&survey.largest, __float_as_int(radii.largest));
  __threadfence();  // or the last block could see this one arrive, and miss what it found
  if (atomicAdd(&survey.arrived, 1) != gridDim.x - 1) return;
  *any_unequal = __ldcg(&survey.unequal);
  choose_cells(survey, cloud.table_size);
}

__device__ int count_items(const SortedCloud& cloud) {
  return cloud.count + (cloud.survey->apart != 0 ? cloud.queries : 0);
}

__device__ float4 given_item(const SortedCloud& cloud, int i) {
  if (i < cloud.count)
    return with_index(cloud.points[i].x, cloud.points[i].y, cloud.points[i].z, i);
  const Sphere sphere = cloud.spheres[i - cloud.count];
  return with_index(sphere.x, sphere.y, sphere.z, i - cloud.count);
}

// Counts a block's items in each slab, or with kPlace puts them there.
template <bool kPlace>
__global__ void __launch_bounds__(kThreads)
    sort_by_slab(SortedCloud cloud, int shift, int* starts, float4* sorted) {
  __shared__ int next[kSlabs];
  const std::int64_t entry = std::int64_t{threadIdx.x} * gridDim.x + blockIdx.x;
  if (threadIdx.x < kSlabs) next[threadIdx.x] = kPlace ? starts[entry] : 0;
  const Cells cells = cloud.survey->cells;
  const unsigned points = cloud.count;
  const unsigned end = count_items(cloud);
  const unsigned first = blockIdx.x * kThreads * kSlabRun + threadIdx.x;
  float4 items[kSlabRun];
#pragma unroll
  for (int k = 0; k < kSlabRun; ++k) {
    if (const unsigned i = first + k * kThreads; i < end) items[k] = given_item(cloud, i);
  }
  __syncthreads();  // or a thread would count in a slab that is not set yet

#pragma unroll
  for (int k = 0; k < kSlabRun; ++k) {
    const unsigned i = first + k * kThreads;
    if (i >= end) break;
    const int slab = (cells.index_at(items[k].x, items[k].y, items[k].z) >> shift) +
                     (i < points ? 0 : kSlabsATable);
    const int place = atomicAdd(next + slab, 1);
    if (kPlace) sorted[place] = items[k];
  }
  if (kPlace) return;
  __syncthreads();  // or a count would leave before all have added to it
  if (threadIdx.x < kSlabs) starts[entry] = next[threadIdx.x];
}

// Counts the items in each cell, or with kPlace puts them there. `by_slab` may be null.
template <bool kPlace>
__global__ void sort_by_cell(SortedCloud cloud, const float4* by_slab, int* ranks) {
  const auto take = [&](int i, int table) {
    const float4 item = by_slab != nullptr ? by_slab[i] : given_item(cloud, i);
    int* start = cloud.starts + table + cloud.survey->cells.index_at(item.x, item.y, item.z);
    if (kPlace) {
      cloud.items[*start + ranks[i]] = item;
      return;
    }
    const int rank = ranks[i] = atomicAdd(start, 1);
    // Read first, since thousands of stores to one word take longer than the rest.
    if (table == 0 && rank == kManyInACell && __ldcg(&cloud.survey->dense) == 0)
      cloud.survey->dense = 1;
    if (table == 0 && rank == kMostInACell) {
      cloud.survey->refusal = static_cast<int>(Refusal::kTooCrowded);
    }
    // This brings the items into the L2, or placing one would first read its sector from memory.
    if (by_slab == nullptr) cloud.items[i] = item;
  };
  const int i = blockIdx.x * kThreads + threadIdx.x;
  if (i < cloud.count) take(i, 0);
  if (i < cloud.queries && cloud.survey->apart != 0) take(cloud.count + i, cloud.table_size);
}

int table_size_for(const Aos& p) { return std::max(p.count, 64); }
std::int64_t entries_for(int table_size) { return 2 * std::int64_t{table_size} + 1; }
// The survey follows the tables, so that one memset clears all.
std::int64_t cleared_for(int table_size) {
  return entries_for(table_size) + std::int64_t{sizeof(Survey) / sizeof(int)};
}

}  // namespace

CellSorter::CellSorter(const Aos& p, Bind& bind)
    : cloud_{p.points, p.spheres, p.count, p.queries, table_size_for(p)},
      ranks_(bind.scratch<int>(p.count + p.queries)),
      scanner_(entries_for(cloud_.table_size), bind) {
  cloud_.starts = bind.scratch<int>(cleared_for(cloud_.table_size));
  cloud_.survey = reinterpret_cast<Survey*>(cloud_.starts + entries_for(cloud_.table_size));
  cloud_.items = bind.scratch<float4>(std::int64_t{p.count} + p.queries);
  if (std::max(p.count, p.queries) < kLeastForSlabs) return;

  int shift = 0;
  while ((cloud_.table_size - 1) >> shift >= kSlabsATable) ++shift;
  const unsigned blocks = blocks_for(p.count + p.queries, std::int64_t{kThreads} * kSlabRun);
  const std::int64_t entries = std::int64_t{kSlabs} * blocks;
  slabs_ = {shift, blocks, bind.scratch<int>(entries), bind.scratch<float4>(p.count + p.queries),
            Scanner<int>(entries, bind)};
}

void CellSorter::enqueue_survey(int* unequal, Stream stream) const {
  const unsigned blocks = blocks_for(std::max(cloud_.count, cloud_.queries), kThreads);
  ASSAY_CUDA(
      cudaMemsetAsync(cloud_.starts, 0, cleared_for(cloud_.table_size) * sizeof(int), stream));
  take_survey<<<std::min(blocks, kSurveyBlocks), kThreads, 0, stream>>>(cloud_, unequal);
}

void CellSorter::enqueue_sort(Stream stream) const {
  const unsigned blocks = blocks_for(std::max(cloud_.count, cloud_.queries), kThreads);
  if (slabs_) {
    const auto& [shift, slab_blocks, starts, items, scanner] = *slabs_;
    sort_by_slab<false><<<slab_blocks, kThreads, 0, stream>>>(cloud_, shift, starts, items);
    scanner.enqueue(starts, starts, stream);
    sort_by_slab<true><<<slab_blocks, kThreads, 0, stream>>>(cloud_, shift, starts, items);
  }
  const float4* by_slab = slabs_ ? slabs_->items : nullptr;
  sort_by_cell<false><<<blocks, kThreads, 0, stream>>>(cloud_, by_slab, ranks_);
  scanner_.enqueue(cloud_.starts, cloud_.starts, stream);
  sort_by_cell<true><<<blocks, kThreads, 0, stream>>>(cloud_, by_slab, ranks_);
}

}  // namespace assay::radius_search::grid
