// Up to 11 steps a pass: a warp streams down a strip 128 columns wide, four columns a lane.
//
// There is no barrier. At 11 steps, which is all that the registers hold, instruction issue and
// memory are both near their limits, and a fifth of the columns are halo.
#include <array>
#include <utility>

#include "temporal_stages.cuh"

namespace assay::gray_scott::temporal::strip {
namespace {

constexpr int kSchedulers = 4;  // in a multiprocessor
constexpr int kSlots = 8;       // rows on their way from memory, and the two in use

// Rows wait in shared memory, which spares registers. A lane reads only what it fetched itself.
class Feed {
 public:
  using Slot = float4[2][kWarpSize];

  __device__ Feed(const Pass& pass, int x, int y)
      : row_(y, pass.height), columns_(x, pass.width, pass.from.pitch) {
    const std::int64_t start = std::int64_t{row_.index} * pass.from.pitch + columns_.first;
    next_ = {pass.from.u + start, pass.from.v + start};
  }

  __device__ void fetch(int pitch, Slot& slot) {
    columns_.fetch<2>({&slot[0][threadIdx.x], &slot[1][threadIdx.x]}, {next_.u, next_.v});
    __pipeline_commit();
    const int jump = row_.advance() * pitch;
    next_ = {next_.u + jump, next_.v + jump};
  }

  __device__ static Row<kVector> take(const Slot& slot) {
    Row<kVector> row;
    spread(slot[0][threadIdx.x], row.u);
    spread(slot[1][threadIdx.x], row.v);
    return row;
  }

 private:
  Mirrored row_;
  Columns columns_;
  Fields<const float> next_{};
};

__device__ void store_row(const Plane<float>& to, std::int64_t at, int columns,
                          const Row<kVector>& row) {
  const bool aligned = to.pitch % kVector == 0;
  store_vector(to.u + at, aligned, columns, gathered(row.u));
  store_vector(to.v + at, aligned, columns, gathered(row.v));
}

template <int kDepth>
__global__ void __launch_bounds__(kWarpSize, 1) stream_strip(const __grid_constant__ Pass pass) {
  __shared__ Feed::Slot slots[kSlots];
  const int column = threadIdx.x * kVector - halo(kDepth);
  const int x = blockIdx.x % pass.strips * kept_columns(kDepth) + column;
  const int top = blockIdx.x / pass.strips * pass.band_rows;
  const int rows = min(pass.band_rows, pass.height - top);
  const bool kept = column >= 0 && column < kept_columns(kDepth) && x < pass.width;

  Feed feed(pass, x, top - kDepth);
#pragma unroll
  for (int slot = 0; slot < kSlots - 2; ++slot) feed.fetch(pass.from.pitch, slots[slot]);
  Stage<kVector> stages[kDepth];
  for (int y = -2 * kDepth; y < rows; y += 2) {
    const Feed::Slot* pair = &slots[static_cast<unsigned>(y + 2 * kDepth) % kSlots];
    __pipeline_wait_prior(kSlots - 4);
    auto upper = Feed::take(pair[0]);
    auto lower = Feed::take(pair[1]);
    // Before the stages, while registers are free, and into the slots of the turn before.
    Feed::Slot* spent = &slots[static_cast<unsigned>(y + 2 * kDepth + kSlots - 2) % kSlots];
    feed.fetch(pass.from.pitch, spent[0]);
    feed.fetch(pass.from.pitch, spent[1]);
    push_pair(pass.rates, stages, upper, lower);
    const std::int64_t at = std::int64_t{top + y} * pass.to.pitch + x;
    if (kept && y >= 0) store_row(pass.to, at, pass.width - x, upper);
    if (kept && y >= 0 && y + 1 < rows)
      store_row(pass.to, at + pass.to.pitch, pass.width - x, lower);
  }
  __pipeline_wait_prior(0);  // or a copy could land in the shared memory of the next block
}

using Kernel = void (*)(Pass);

template <int... kIndex>
constexpr std::array<Kernel, kMaxDepth> kernels(std::integer_sequence<int, kIndex...>) {
  return {stream_strip<kIndex + 1>...};
}
constexpr auto kKernels = kernels(std::make_integer_sequence<int, kMaxDepth>());

}  // namespace

// A second warp on each scheduler hides latency, but on a small grid it only repeats more rows.
int best_blocks(std::int64_t cells, int depth) {
  const int resident = resident_blocks(kKernels.at(depth - 1), kWarpSize);
  const bool small = cells < std::int64_t{resident} * kColumns * depth;
  return small ? kSchedulers * device_attribute(cudaDevAttrMultiProcessorCount) : resident;
}

void enqueue(Pass pass, int depth, int blocks, Stream stream) {
  const unsigned needed = pass.divide(kept_columns(depth), blocks);
  kKernels.at(depth - 1)<<<needed, kWarpSize, 0, stream>>>(pass);
}

}  // namespace assay::gray_scott::temporal::strip
