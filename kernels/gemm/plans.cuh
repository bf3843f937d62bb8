// The ways in which Hopper's products can cut c up, and choosing among them by the shape.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <initializer_list>

#include "assay/layouts/gemm.hpp"
#include "assay/register.hpp"

namespace assay::gemm {

enum class Rung : std::uint8_t { kWgmma, kSplitK, kFewRows, kLongK };

// A tile is `groups` times 64 rows of the tall operand, by `width` rows of the wide one.
struct Plan {
  Rung rung = Rung::kSplitK;
  int groups = 1;
  int width = 64;
  int splits = 1;      // blocks for each tile
  bool pairs = false;  // two blocks load half each of a tile that both need

  // Whether a is the wide operand, and b the tall one.
  constexpr bool swaps() const { return rung == Rung::kFewRows; }
};

// A plan's tiles on one shape. The side of c that has fewer runs first, so that the tiles which run
// together share their inputs, and pairs lie along it.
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
constexpr std::array kWidths{64, 128};
constexpr int kMostSplits = 32;
// Whether c is so small that blocks have to share its tiles.
constexpr bool takes(std::int64_t m, std::int64_t n) {
  return (m + 127) / 128 * ((n + 127) / 128) <= 64;
}
Launch launch_of(const Matrices& p, const Plan& plan, Bind& bind);
}  // namespace long_k

}  // namespace assay::gemm
