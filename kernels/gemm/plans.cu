#include "plans.cuh"

#include <algorithm>
#include <cmath>
#include <vector>

namespace assay::gemm {
namespace {

// Fitted to the times of the likely plans on 681 shapes, on an H100. The plan that they choose
// takes 3% longer than the quickest, on average.
constexpr double kProductUs = 2.02e-5;  // a stage, for each element of a tile
constexpr double kStageUs = 0.12;       // a stage of any size
constexpr double kRowUs = 1.15e-3;      // a row of a stage, into its multiprocessor
constexpr double kCacheUs = 1.05e-7;    // a byte out of the L2
constexpr double kMemoryFactor = 0.88;  // on the time at the memory's nominal rate
// On kCacheUs, in a plan with neither pairs nor splits. It gains nothing where it takes several
// waves and has more than kPlainTiles along the side that runs first.
constexpr double kPlainCacheFactor = 0.46;
constexpr int kPlainTiles = 8;
// Where the rows of a tile straddle the cache's lines.
constexpr double kStraddlingRowFactor = 1.76;  // without pairs
constexpr double kStraddlingCacheFactor = 1.38;

constexpr double kStoreUs = 9.2e-5;     // an element of a tile
constexpr double kPartialUs = 2.48e-4;  // on top of that, where it goes through PartialSums
constexpr double kClusterUs = 0.32;
constexpr double kSplitUs = 1.34;
constexpr double kWaveUs = 3.33;          // between a block and the next
constexpr double kAddingUs = 0.94;        // long_k's second kernel
constexpr double kWorkspaceUs = 3.79e-7;  // a byte, there and back
constexpr double kPartUs = 0.029;         // each part of a sum

struct Card {
  Card() {
    for (int size = 1; size <= kLargestCluster; ++size)
      blocks_held.at(size) = size * split_k::clusters_held(size);
  }

  double bytes_per_us = device_attribute(cudaDevAttrMemoryClockRate) / 4e3 *
                        device_attribute(cudaDevAttrGlobalMemoryBusWidth);
  std::array<int, kLargestCluster + 1> blocks_held{};  // by the size of their clusters
};

// Of the loads and the products, which overlap, but not perfectly.
double summing_us(const Matrices& p, const Plan& plan, const Cut& cut, double waves,
                  const Card& card) {
  const auto steps = static_cast<double>(ceil_div(ceil_div(p.k, hopper::kDepth), plan.splits));
  const int tall = std::min(plan.rows(), cut.tall);
  const int wide = std::min(plan.width, cut.wide);
  const bool pairs = plan.sharers() > 1;
  const bool straddles = p.k % hopper::kDepth != 0;
  const bool is_plain = !pairs && plan.splits == 1 && (waves <= 1 || cut.first <= kPlainTiles);
  const double spared = pairs ? (cut.is_tall_first ? wide : tall) / 2.0 : 0;
  const double cache_bytes = static_cast<double>(cut.first * cut.second * plan.splits) * steps *
                             (tall + wide - spared) * hopper::kRowBytes *
                             (is_plain ? kPlainCacheFactor : 1) *
                             (straddles ? kStraddlingCacheFactor : 1);
  const double rows = (tall + wide) * (straddles && !pairs ? kStraddlingRowFactor : 1);
  const double memory_bytes = 2.0 * p.k * p.m + 2.0 * p.k * p.n + 2.0 * p.m * p.n;
  double fourth_powers = 0;
  for (const double limit_us :
       {waves * steps * plan.rows() * plan.width * kProductUs, waves * steps * kStageUs,
        waves * steps * rows * kRowUs, cache_bytes * kCacheUs,
        memory_bytes / card.bytes_per_us * kMemoryFactor})
    fourth_powers += std::pow(limit_us, 4);
  return std::pow(fourth_powers, 0.25);
}

// Without what every launch takes. Infinite for a plan that cannot run.
double estimate_us(const Matrices& p, const Plan& plan, const Card& card) {
  const Cut cut(p, plan);
  const int in_cluster = plan.sharers() * plan.parts_in_cluster();
  const int held = card.blocks_held.at(in_cluster);
  const bool stays = plan.rung == Rung::kWgmma;
  if (held == 0 || plan.splits > ceil_div(p.k, hopper::kDepth) ||
      (!stays && std::max(cut.first, cut.second) > 65535))
    return INFINITY;

  const auto waves = static_cast<double>(ceil_div(cut.first * cut.second * plan.splits, held));
  const double elements = waves * plan.rows() * plan.width;
  const double common_us = summing_us(p, plan, cut, waves, card) + elements * kStoreUs +
                           (stays ? 0 : (waves - 1) * kWaveUs) + (in_cluster > 1 ? kClusterUs : 0);
  if (plan.rung == Rung::kLongK)
    return common_us + kAddingUs + plan.splits * (kPartUs + 4.0 * p.m * p.n * kWorkspaceUs);
  const bool is_partial = plan.swaps() || plan.splits > 1;
  return common_us + (is_partial ? elements * kPartialUs : 0) + (plan.splits > 1 ? kSplitUs : 0);
}

void add_plans(std::vector<Plan>& plans, Rung rung) {
  if (rung == Rung::kWgmma) {
    for (const int width : wgmma::kWidths) plans.push_back({rung, 2, width, 1, Sharing::kWide});
    return;
  }
  const auto add = [&](int width, int most_splits) {
    for (const int groups : {1, 2}) {
      for (int splits = 1; splits <= most_splits; ++splits) {
        for (const Sharing sharing : {Sharing::kNone, Sharing::kWide, Sharing::kTall}) {
          const Plan plan{rung, groups, width, splits, sharing};
          if (plan.sharers() == 1 || plan.parts_in_cluster() == 1) plans.push_back(plan);
        }
      }
    }
  };
  if (rung == Rung::kLongK) {
    for (const int width : long_k::kWidths) add(width, long_k::kMostSplits);
  } else {
    for (int width = 16; width <= 256; width += 16) add(width, kLargestCluster);
  }
}

}  // namespace

Cut::Cut(const Operands<void, void>& p, const Plan& plan)
    : tall(plan.swaps() ? p.n : p.m), wide(plan.swaps() ? p.m : p.n) {
  const std::int64_t down = ceil_div(tall, plan.rows());
  const std::int64_t across = ceil_div(wide, plan.width);
  is_tall_first = plan.sharing == Sharing::kNone ? down <= across : plan.sharing == Sharing::kWide;
  first = ceil_div(is_tall_first ? down : across, plan.sharers()) * plan.sharers();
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
