#include "plans.cuh"

#include <algorithm>
#include <cmath>
#include <vector>

#include "ring.cuh"

namespace assay::gemm {
namespace {

// Fitted to the times of all likely plans on 250 shapes, on an H200.
constexpr double kProductUs = 1.83e-5;  // a stage, for each element of a tile
constexpr double kStageUs = 0.141;      // a stage of any size
constexpr double kCacheUs = 9.6e-8;     // a byte out of the L2
constexpr double kMemoryFactor = 1.12;  // over the time at the memory's nominal rate
constexpr double kStoreUs = 4.0e-5;     // an element of a tile
constexpr double kPartialUs = 9.3e-5;   // on top of that, where it goes through PartialSums
constexpr double kSplitUs = 1.29;
constexpr double kWaveUs = 1.83;  // between a block and the next
// Fitted to long_k's plans on 68 shapes, so that it is not taken where it loses.
constexpr double kAddingUs = 1.8;        // its second kernel
constexpr double kWorkspaceUs = 3.0e-7;  // a byte, there and back
constexpr double kPartUs = 0.04;         // each part of a sum

struct Card {
  Card() {
    for (int size = 1; size <= kLargestCluster; ++size)
      blocks_held.at(size) = size * split_k::clusters_held(size);
  }

  double bytes_per_us = device_attribute(cudaDevAttrMemoryClockRate) / 4e3 *
                        device_attribute(cudaDevAttrGlobalMemoryBusWidth);
  std::array<int, kLargestCluster + 1> blocks_held{};  // by the size of their clusters
};

// Without what every launch takes. Infinite for a plan that cannot run.
double estimate_us(const Matrices& p, const Plan& plan, const Card& card) {
  const Cut cut(p, plan);
  const std::int64_t all_steps = ceil_div(p.k, hopper::kDepth);
  const bool is_long = plan.rung == Rung::kLongK;
  const int in_cluster = (plan.pairs ? 2 : 1) * (is_long ? 1 : plan.splits);
  const int held = card.blocks_held.at(in_cluster);
  const bool stays = plan.rung == Rung::kWgmma;
  if (held == 0 || plan.splits > all_steps || (!stays && cut.second > 65535)) return INFINITY;

  const std::int64_t blocks = cut.first * cut.second * plan.splits;
  const auto waves = static_cast<double>(ceil_div(blocks, held));
  const auto steps = static_cast<double>(ceil_div(all_steps, plan.splits));
  const int rows = plan.groups * hopper::kGroupRows;
  const int tall = std::min(rows, cut.tall);
  const int wide = std::min(plan.width, cut.wide);
  const double spared = plan.pairs ? (cut.is_tall_first ? wide : tall) / 2.0 : 0;
  const double cache_bytes =
      static_cast<double>(blocks) * steps * (tall + wide - spared) * hopper::kRowBytes;
  const double memory_bytes = 2.0 * p.k * p.m + 2.0 * p.k * p.n + 2.0 * p.m * p.n;
  // These overlap, but not perfectly.
  double fourth_powers = 0;
  for (const double limit_us :
       {waves * steps * rows * plan.width * kProductUs, waves * steps * kStageUs,
        cache_bytes * kCacheUs, memory_bytes / card.bytes_per_us * kMemoryFactor})
    fourth_powers += std::pow(limit_us, 4);
  const double products_us = std::pow(fourth_powers, 0.25) + waves * rows * plan.width * kStoreUs +
                             (stays ? 0 : (waves - 1) * kWaveUs);
  if (is_long) {
    return products_us + kAddingUs + plan.splits * (kPartUs + 4.0 * p.m * p.n * kWorkspaceUs);
  }
  const bool is_partial = plan.swaps() || plan.splits > 1;
  return products_us + (is_partial ? waves * rows * plan.width * kPartialUs : 0) +
         (plan.splits > 1 ? kSplitUs : 0);
}

void add_plans(std::vector<Plan>& plans, Rung rung) {
  if (rung == Rung::kWgmma) {
    for (const int width : wgmma::kWidths) plans.push_back({rung, 2, width, 1, true});
    return;
  }
  if (rung == Rung::kLongK) {
    for (const int width : long_k::kWidths) {
      for (int splits = 1; splits <= long_k::kMostSplits; ++splits) {
        for (const bool pairs : {false, true}) plans.push_back({rung, 2, width, splits, pairs});
      }
    }
    return;
  }
  for (const int groups : {1, 2}) {
    for (int width = 16; width <= 256; width += 16) {
      for (int splits = 1; splits <= kLargestCluster; ++splits)
        plans.push_back({rung, groups, width, splits});
      plans.push_back({rung, groups, width, 1, true});
    }
  }
}

}  // namespace

Cut::Cut(const Operands<void, void>& p, const Plan& plan)
    : tall(plan.swaps() ? p.n : p.m), wide(plan.swaps() ? p.m : p.n) {
  const std::int64_t down = ceil_div(tall, std::int64_t{plan.groups} * hopper::kGroupRows);
  const std::int64_t across = ceil_div(wide, plan.width);
  is_tall_first = plan.rung == Rung::kWgmma || plan.rung == Rung::kLongK || down <= across;
  first = is_tall_first ? down : across;
  first += plan.pairs ? first % 2 : 0;
  second = is_tall_first ? across : down;
}

Launch quickest_launch(const Matrices& p, std::initializer_list<Rung> rungs,
                       const Launcher& launcher) {
  if (!hopper::is_current_gpu()) throw Unsupported("it needs a Hopper GPU");
  if (p.m == 0 || p.n == 0) return [](Stream) {};
  std::vector<Plan> plans;
  for (const Rung rung : rungs) {
    if (rung == Rung::kFewRows && p.m > kFewRows) continue;
    if (rung == Rung::kLongK && !long_k::takes(p.m, p.n)) continue;
    add_plans(plans, rung);
  }
  const Card card;
  const auto time_us = [&](const Plan& plan) { return estimate_us(p, plan, card); };
  const auto best = std::ranges::min_element(plans, {}, time_us);
  if (best == plans.end() || std::isinf(time_us(*best)))
    throw Unsupported("c has more tiles than a grid holds");
  return launcher(p, *best);
}

}  // namespace assay::gemm
