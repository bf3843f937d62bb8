#include "plans.cuh"

#include <algorithm>
#include <cmath>
#include <vector>

#include "ring.cuh"

namespace assay::gemm {
namespace {

// In microseconds. They are fitted to a sweep of all plans over 250 shapes, on one card.
constexpr double kProductUs = 1.5e-5;   // a stage, for each element of a tile
constexpr double kArrivalUs = 8.0e-6;   // a byte, into one multiprocessor
constexpr double kStageUs = 0.186;      // a stage of any size
constexpr double kCacheUs = 8.4e-8;     // a byte out of the L2
constexpr double kMemoryFactor = 1.02;  // over the time at the memory's nominal rate
constexpr double kStoreUs = 1.4e-4;     // an element of a tile
constexpr double kPartialUs = 9.8e-5;   // the same through PartialSums, on top of that
constexpr double kSplitUs = 1.35;
constexpr double kSharingUs = 0.31;
constexpr double kWaveUs = 1.3;  // between a block and the next

struct Card {
  Card() {
    for (const int per_sm : {1, 2}) {
      for (int size = 1; size <= kLargestCluster; ++size)
        blocks_held[per_sm - 1][size - 1] = size * split_k::clusters_held(size, per_sm);
    }
  }

  int sms = device_attribute(cudaDevAttrMultiProcessorCount);
  double bytes_per_us = device_attribute(cudaDevAttrMemoryClockRate) / 4e3 *
                        device_attribute(cudaDevAttrGlobalMemoryBusWidth);
  int blocks_held[2][kLargestCluster]{};
};

// Infinite for a plan that cannot run, or that makes no sense.
double estimate_us(const Matrices& p, const Plan& plan, const Card& card) {
  const int tall = plan.swaps() ? p.n : p.m;
  const int wide = plan.swaps() ? p.m : p.n;
  const int rows = plan.groups * hopper::kGroupRows;
  const std::int64_t down = ceil_div(tall, std::int64_t{rows} * plan.down) * plan.down;
  const std::int64_t across = ceil_div(wide, std::int64_t{plan.width} * plan.across) * plan.across;
  const std::int64_t all_steps = ceil_div(p.k, hopper::kDepth);
  const int held = card.blocks_held[plan.per_sm - 1][plan.cluster() - 1];
  const bool stays = plan.rung == Rung::kWgmma;
  const bool has_spare = (plan.down > 1 && tall <= rows) || (plan.across > 1 && wide <= plan.width);
  if (held == 0 || plan.splits > all_steps) return INFINITY;
  if (!stays && (has_spare || std::max(down, across) > 65535)) return INFINITY;

  const std::int64_t blocks = down * across * plan.splits;
  const double waves = ceil_div(blocks, held);
  const double turns = std::max<double>(waves, ceil_div(blocks, card.sms));  // of a multiprocessor
  const double steps = ceil_div(all_steps, plan.splits);
  const double rows_read =
      1.0 * std::min(rows, tall) / plan.across + 1.0 * std::min(plan.width, wide) / plan.down;
  const double bytes = 2.0 * p.k * (p.m + p.n) + 2.0 * p.m * p.n;
  // These overlap, but not perfectly.
  double fourth_powers = 0;
  for (const double limit_us :
       {turns * steps * rows * plan.width * kProductUs,
        turns * steps * (rows + plan.width) * hopper::kRowBytes * kArrivalUs,
        waves * steps * kStageUs,
        static_cast<double>(blocks) * steps * rows_read * hopper::kRowBytes * kCacheUs,
        bytes / card.bytes_per_us * kMemoryFactor}) {
    fourth_powers += std::pow(limit_us, 4);
  }
  const bool is_partial = plan.swaps() || plan.splits > 1;
  return std::pow(fourth_powers, 0.25) +
         turns * rows * plan.width * (kStoreUs + (is_partial ? kPartialUs : 0)) +
         (plan.splits > 1 ? kSplitUs : 0) + (plan.across * plan.down > 1 ? kSharingUs : 0) +
         (stays ? 0 : (waves - 1) * kWaveUs);
}

void add_plans(std::vector<Plan>& plans, Rung rung) {
  if (rung == Rung::kWgmma) {
    for (const int width : wgmma::kWidths)
      plans.push_back({.rung = rung, .groups = 2, .width = width, .down = 2});
    return;
  }
  for (int width = 16; width <= 256; width += 16) {
    for (int splits = 1; splits <= kLargestCluster; ++splits) {
      for (int bits = 0; bits < 16; ++bits) {
        const auto one_or_two = [bits](int bit) { return 1 + (bits >> bit & 1); };
        const Plan plan{rung,          one_or_two(0), width,        splits,
                        one_or_two(1), one_or_two(2), one_or_two(3)};
        const bool fits = plan.per_sm == 1 || width <= kWidestOfTwoPerSm;
        if (fits && (plan.cluster() == splits || plan.cluster() <= 4)) plans.push_back(plan);
      }
    }
  }
}

}  // namespace

Launch quickest_launch(const Matrices& p, std::initializer_list<Rung> rungs) {
  if (!hopper::is_current_gpu()) throw Unsupported("it needs a Hopper GPU");
  if (p.m == 0 || p.n == 0) return [](Stream) {};
  std::vector<Plan> plans;
  for (const Rung rung : rungs) {
    if (rung != Rung::kFewRows || p.m <= kFewRows) add_plans(plans, rung);
  }
  const Card card;
  const auto time_us = [&](const Plan& plan) { return estimate_us(p, plan, card); };
  const auto best = std::ranges::min_element(plans, {}, time_us);
  if (best == plans.end() || std::isinf(time_us(*best)))
    throw Unsupported("c has more tiles than a grid holds");
  return best->rung == Rung::kWgmma ? wgmma::launch_of(p, best->width)
                                    : split_k::launch_of(p, p.in_type, p.out_type, *best);
}

}  // namespace assay::gemm
