// Sixteen steps a pass: four warps take four each, and hand the rows on through shared memory.
//
// One warp's registers hold either many steps or a wide strip. A relay has both: fewer passes over
// memory, and at 256 columns only an eighth of them are halo. It pays a barrier for every two rows.
#include "temporal_stages.cuh"

namespace assay::gray_scott::temporal::relay {
namespace {

constexpr int kWarps = 4;
constexpr int kThreads = kWarps * kWarpSize;
constexpr int kRun = kColumns / kWarpSize;
constexpr int kVectorsALane = kRun / kVector;
constexpr int kRing = 4;  // pairs of rows: the one in use, and those on their way from memory
static_assert(kDepth % kWarps == 0 && kDepth % kVector == 0);
static_assert(kThreads * kVector == 2 * kColumns, "a thread moves one vector of each row");

// Both fields, with the lanes innermost so that they meet no bank conflict.
struct SharedRow {
  __device__ Row<kRun> take(int lane) const {
    Row<kRun> row;
#pragma unroll
    for (std::ptrdiff_t k = 0; k < kVectorsALane; ++k) {
      spread(vectors[k * kWarpSize + lane], row.u + k * kVector);
      spread(vectors[(kVectorsALane + k) * kWarpSize + lane], row.v + k * kVector);
    }
    return row;
  }

  __device__ void put(int lane, const Row<kRun>& row) {
#pragma unroll
    for (std::ptrdiff_t k = 0; k < kVectorsALane; ++k) {
      vectors[k * kWarpSize + lane] = gathered(row.u + k * kVector);
      vectors[(kVectorsALane + k) * kWarpSize + lane] = gathered(row.v + k * kVector);
    }
  }

  __device__ static int place_of(int field, int vector) {
    return (field * kVectorsALane + vector % kVectorsALane) * kWarpSize + vector / kVectorsALane;
  }

  float4 vectors[kThreads];
};
using SharedPair = SharedRow[2];

// One thread's share of the traffic with memory: the same vector of one field, in every row.
class Porter {
 public:
  __device__ Porter(const Pass& pass, int left, int first_fetched, int first_stored)
      : place_(SharedRow::place_of(field(), vector())),
        columns_left_(pass.width - (left + vector() * kVector)),
        kept_(vector() * kVector >= kDepth && vector() * kVector < kDepth + kKeptColumns &&
              columns_left_ > 0),
        row_(first_fetched, pass.height),
        columns_(left + vector() * kVector, pass.width, pass.from.pitch),
        source_((field() == 0 ? pass.from.u : pass.from.v) +
                std::int64_t{row_.index} * pass.from.pitch + columns_.first),
        target_((field() == 0 ? pass.to.u : pass.to.v) +
                std::int64_t{first_stored} * pass.to.pitch + left +
                std::int64_t{vector()} * kVector) {}

  __device__ void fetch(int pitch, SharedPair& pair) {
#pragma unroll
    for (SharedRow& row : pair) {
      columns_.fetch<1>({&row.vectors[place_]}, {source_});
      const int jump = row_.advance() * pitch;
      source_ += jump;
    }
    __pipeline_commit();
  }

  // The band has `rows` rows, and the pair begins at its row `y`.
  template <bool kAligned>
  __device__ void store(int pitch, const SharedPair& pair, int y, int rows) {
    // Read whether or not they are stored, which leaves the whole turn without a branch.
    const float4 upper = pair[0].vectors[place_];
    const float4 lower = pair[1].vectors[place_];
    if (kept_ && y >= 0) store_vector(target_, kAligned, columns_left_, upper);
    if (kept_ && y >= 0 && y + 1 < rows)
      store_vector(target_ + pitch, kAligned, columns_left_, lower);
    target_ += 2 * std::int64_t{pitch};
  }

 private:
  __device__ static int field() { return static_cast<int>(threadIdx.x / (kThreads / 2)); }
  __device__ static int vector() { return static_cast<int>(threadIdx.x % (kThreads / 2)); }

  int place_;
  int columns_left_;
  bool kept_;
  Mirrored row_;
  Columns columns_;
  const float* source_;
  float* target_;
};

// A branch in the loop keeps loads and stores from overlapping the arithmetic, which costs up to a
// fifth of the speed. So the alignment of the output is a constant too.
template <bool kUnitStep, bool kAligned>
__global__ void __launch_bounds__(kThreads, 2) relay_strip(const __grid_constant__ Pass pass) {
  // The band's first row leaves after its halo, a row for each step, and a turn for each warp.
  constexpr int kLag = 2 * kDepth + 2 * kWarps;
  __shared__ SharedPair ring[kRing];
  __shared__ SharedPair handed[kWarps][2];  // by each warp, in this turn and in the one before
  static_assert(sizeof ring + sizeof handed <= 48 << 10, "the most static shared memory");
  const int lane = threadIdx.x % kWarpSize;
  const int warp = threadIdx.x / kWarpSize;
  const int top = blockIdx.x / pass.strips * pass.band_rows;
  const int rows = min(pass.band_rows, pass.height - top);

  Porter porter(pass, blockIdx.x % pass.strips * kKeptColumns - kDepth, top - kDepth, top - kLag);
  for (int slot = 0; slot < kRing - 1; ++slot) porter.fetch(pass.from.pitch, ring[slot]);

  // Until the first rows have come through, a warp works on rubbish that is never stored.
  Stage<kRun, kUnitStep> stages[kDepth / kWarps];
  unsigned turn = 0;
#pragma unroll 1
  for (int y = -kLag; y < rows; y += 2, ++turn) {
    __pipeline_wait_prior(kRing - 2);
    __syncthreads();  // or a warp would take rows that are not there, or overwrite untaken ones
    const unsigned now = turn % 2;
    const SharedPair& given = warp == 0 ? ring[turn % kRing] : handed[warp - 1][1 - now];
    auto upper = given[0].take(lane);
    auto lower = given[1].take(lane);
    porter.fetch(pass.from.pitch, ring[(turn + kRing - 1) % kRing]);
    porter.store<kAligned>(pass.to.pitch, handed[kWarps - 1][1 - now], y, rows);
    push_pair(pass.rates, stages, upper, lower);
    handed[warp][now][0].put(lane, upper);
    handed[warp][now][1].put(lane, lower);
  }
  __pipeline_wait_prior(0);  // or a copy could land in the shared memory of the next block
}

}  // namespace

// A second block on each multiprocessor hides latency, but on a small grid it only repeats more
// rows.
int best_blocks(std::int64_t cells) {
  const int resident = resident_blocks(relay_strip<false, true>, kThreads);
  const bool small = cells < std::int64_t{resident} * kColumns * 8 * kDepth;
  return small ? device_attribute(cudaDevAttrMultiProcessorCount) : resident;
}

void enqueue(Pass pass, int blocks, Stream stream) {
  constexpr void (*kKernels[2][2])(Pass) = {{relay_strip<false, false>, relay_strip<false, true>},
                                            {relay_strip<true, false>, relay_strip<true, true>}};
  const auto kernel = kKernels[pass.rates.dt == 1 ? 1 : 0][pass.to.pitch % kVector == 0 ? 1 : 0];
  const unsigned needed = pass.divide(kKeptColumns, blocks);
  kernel<<<needed, kThreads, 0, stream>>>(pass);
}

}  // namespace assay::gray_scott::temporal::relay
