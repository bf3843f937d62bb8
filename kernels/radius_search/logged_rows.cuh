// The count and the fill of a dealt search.
//
// A warp's rows share its part of the stash, end to end, as a log. So a long row among short ones
// is kept too, and only those that are past the log's end are searched for again.
#pragma once

#include <cstdint>

#include "dealt_search.cuh"
#include "stashed_rows.cuh"

namespace assay::radius_search::grid {

constexpr int kLogSize = kWarpSize * Stasher::kCapacity;

struct LoggedCloud : SortedCloud {
  static constexpr int kMostQueries = 1 << 26;  // so that a place fits its type

  int* places;  // by row: where it is in the stash, or -1
};

// It gathers results in shared memory, so that whole sectors leave.
class Logger {
 public:
  static constexpr int kPage = 4 * kWarpSize;  // results that leave together
  static_assert(DealtSearch::kAtOnce * kWarpSize <= kPage && kLogSize % kPage == 0);
  using Ring = int4[2 * kWarpSize];

  __device__ Logger(Ring& ring, std::int32_t* log) : ring_(ring), log_(log) {}

  __device__ void put(unsigned number, int point, int /*owner*/) const {
    (&ring_->x)[number % (2 * kPage)] = point;
  }
  __device__ void settle(unsigned found) {
    if (found - stored_ >= kPage) store_page(found);
  }
  __device__ void store_page(unsigned found) {
    constexpr int kSector = 8;  // indices
    __syncwarp();               // or a lane would read results that are not there yet
    if (stored_ == kLogSize) return;
    const unsigned at = stored_ + 4 * lane_index();
    if (at / kSector * kSector < found)
      *reinterpret_cast<int4*>(log_ + at) = ring_[at % (2 * kPage) / 4];
    stored_ += kPage;
    __syncwarp();  // or a lane would overwrite results that another still reads
  }

 private:
  int4* ring_;
  std::int32_t* log_;
  unsigned stored_ = 0;
};

__global__ static void __launch_bounds__(kSearchThreads, kBusyBlocks)
    count_and_log(const __grid_constant__ LoggedCloud cloud, Tally tally) {
  __shared__ struct {
    DealtSearch::Storage search;
    Logger::Ring ring;
  } storages[kSearchWarps];
  const int slot = blockIdx.x * kSearchThreads + threadIdx.x;
  const int warp = warp_index();
  const int log = (blockIdx.x * kSearchWarps + warp) * kLogSize;
  const Query query = slot < cloud.queries ? sorted_query(cloud, slot) : Query();
  Logger logger(storages[warp].ring, tally.stash + log);
  const unsigned end = DealtSearch(cloud, storages[warp].search).run(query, logger);
  logger.store_page(__shfl_sync(kAllLanes, end, kWarpSize - 1));

  const unsigned end_before = __shfl_up_sync(kAllLanes, end, 1);
  const unsigned begin = lane_index() == 0 ? 0 : end_before;
  // All from the first such row on, since the numbers of later ones may have gone around.
  const unsigned past_end = lanes_where(end > kLogSize);
  const unsigned overflowed = past_end | (0U - past_end);
  if (lane_index() == 0) tally.overflowed[slot / kWarpSize] = overflowed;
  if (slot == 0) tally.lengths().set(cloud.queries, 0);
  if (slot >= cloud.queries) return;
  tally.lengths().set(query.row, static_cast<int>(end - begin));
  cloud.places[query.row] = is_among(overflowed) ? -1 : log + static_cast<int>(begin);
}

// From the number of a dealt item to where it is read and where it is written.
struct alignas(16) Move {
  std::int64_t to;
  unsigned from;
};

// A warp moves 32 rows that follow each other.
__device__ inline void copy_logged(const LoggedCloud& cloud, const std::int32_t* stash, int row,
                                   Move* moves, const std::int64_t* offsets,
                                   std::int32_t* indices) {
  constexpr int kAtOnce = 8;  // loads in flight for each lane
  const int place = row < cloud.queries ? cloud.places[row] : -1;
  const std::int64_t begin = offsets[min(row, cloud.queries)];
  const std::int64_t end = offsets[min(row + 1, cloud.queries)];
  const int length = place < 0 ? 0 : static_cast<int>(end - begin);
  Deal entries(length);
  const int own = entries.own_pile();
  if (length > 0)
    moves[own] = {end - entries.end(), static_cast<unsigned>(place - entries.begin())};
  __syncwarp();  // or a lane would read moves that are not there yet

#pragma unroll 1
  for (int start = 0; start < entries.total(); start += kAtOnce * kWarpSize) {
    int piles[kAtOnce];
    std::int32_t found[kAtOnce];
#pragma unroll
    for (int k = 0; k < kAtOnce; ++k) {
      const int entry = start + k * kWarpSize + lane_index();
      piles[k] = entries.pile_from(start + k * kWarpSize);
      if (entry < entries.total()) found[k] = __ldg(stash + (moves[piles[k]].from + entry));
    }
#pragma unroll
    for (int k = 0; k < kAtOnce; ++k) {
      const int entry = start + k * kWarpSize + lane_index();
      if (entry < entries.total()) __stcs(indices + moves[piles[k]].to + entry, found[k]);
    }
  }
}

// Each result goes straight to its row.
struct Scatterer {
  __device__ void put(unsigned number, int point, int owner) const {
    const Move row = rows[owner];
    indices[row.to + (number - row.from)] = point;
  }
  __device__ void settle(unsigned /*found*/) const {}

  const Move* rows;  // by lane: the row's offset, and the number of its first result
  std::int32_t* indices;
};

// Threads copy the logged rows in the output's order, and search for the rest in the search's.
__global__ static void __launch_bounds__(kSearchThreads, kBusyBlocks)
    fill_from_log(const __grid_constant__ LoggedCloud cloud, Tally tally,
                  const std::int64_t* offsets, std::int32_t* indices) {
  __shared__ DealtSearch::Storage storages[kSearchWarps];
  __shared__ Move moves[kSearchWarps][kWarpSize];
  const int slot = blockIdx.x * kSearchThreads + threadIdx.x;
  const int warp = warp_index();
  const unsigned overflowed = tally.overflowed[blockIdx.x * kSearchWarps + warp];
  copy_logged(cloud, tally.stash, slot, moves[warp], offsets, indices);
  if (overflowed == 0) return;

  const bool is_wanted = is_among(overflowed) && slot < cloud.queries;
  const Query query = is_wanted ? sorted_query(cloud, slot) : Query();
  const std::int64_t begin = offsets[max(query.row, 0)];
  const auto length = static_cast<int>(offsets[query.row + 1] - begin);
  __syncwarp();  // or a lane would overwrite moves that another still reads
  moves[warp][lane_index()] = {begin, static_cast<unsigned>(sum_so_far(length)) - length};
  Scatterer scatterer{moves[warp], indices};
  DealtSearch(cloud, storages[warp]).run(query, scatterer);
}

}  // namespace assay::radius_search::grid
