// The ways in which Hopper's products can cut c up, and choosing among them by the shape.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <initializer_list>

#include "assay/layouts/gemm.hpp"
#include "assay/register.hpp"
#include "ring.cuh"

namespace assay::gemm {

enum class Rung : std::uint8_t { kWgmma, kSplitK, kFewRows, kLongK };

// The operand of which two blocks load half a tile each, for both.
enum class Sharing : std::uint8_t { kNone, kWide, kTall };

// A tile is `groups` times 64 rows of the tall operand, by `width` rows of the wide one.
struct Plan {
  Rung rung = Rung::kSplitK;
  int groups = 1;
  int width = 64;
  int splits = 1;  // blocks for each tile
  Sharing sharing = Sharing::kNone;

  // Whether a is the wide operand, and b the tall one.
  constexpr bool swaps() const { return rung == Rung::kFewRows; }
  constexpr int sharers() const { return sharing == Sharing::kNone ? 1 : 2; }
  // long_k's parts meet in global memory.
  constexpr int parts_in_cluster() const { return rung == Rung::kLongK ? 1 : splits; }
  constexpr int rows() const { return groups * hopper::kGroupRows; }
};

// A plan's tiles on one shape. Pairs lie along the side that runs first. Without pairs that is the
// side with fewer tiles, so that those which run together share their inputs.
struct Cut {
  Cut(const Operands<void, void>& p, const Plan& plan);

  int tall;  // the operands' rows
  int wide;
  bool is_tall_first;
  std::int64_t first;  // tiles along each side
  std::int64_t second;
};

constexpr int kLargestCluster = 8;
constexpr int kFewRows = 512;

using Launcher = std::function<Launch(const Matrices& p, const Plan& plan)>;

// With the plan of these rungs that should be the quickest. Throws Unsupported but on Hopper.
Launch quickest_launch(const Matrices& p, std::initializer_list<Rung> rungs,
                       const Launcher& launcher);

namespace wgmma {
constexpr std::array kWidths{128, 160, 192, 224, 256};
Launch launch_of(const Matrices& p, const Plan& plan);
}  // namespace wgmma

namespace split_k {
// How many the whole GPU runs at once. Large ones leave some multiprocessors over.
int clusters_held(int size);
Launch launch_of(const Matrices& p, const Plan& plan);
}  // namespace split_k

namespace long_k {
constexpr std::array kWidths{64, 128, 256};
constexpr int kMostSplits = 32;
// Whether c is so small that blocks have to share its tiles.
constexpr bool takes(std::int64_t m, std::int64_t n) {
  return (m + 127) / 128 * ((n + 127) / 128) <= 64;
}
Launch launch_of(const Matrices& p, const Plan& plan, Bind& bind);
}  // namespace long_k

}  // namespace assay::gemm
