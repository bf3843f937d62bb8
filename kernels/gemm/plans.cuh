// The ways in which Hopper's products can cut c up, and choosing among them by the shape.
#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>

#include "assay/layouts/gemm.hpp"
#include "assay/register.hpp"

namespace assay::gemm {

enum class Rung : std::uint8_t { kWgmma, kSplitK, kFewRows };

// A tile is `groups` times 64 rows of the tall operand, by `width` rows of the wide one.
struct Plan {
  Rung rung = Rung::kSplitK;
  int groups = 1;
  int width = 64;
  int splits = 1;  // blocks for each tile
  int per_sm = 1;  // blocks that a multiprocessor holds at once
  int across = 1;  // 2 where neighbours share their tile of the tall operand
  int down = 1;    // 2 where they share that of the wide one

  // Whether a is the wide operand, and b the tall one.
  constexpr bool swaps() const { return rung == Rung::kFewRows; }
  constexpr int cluster() const { return splits * across * down; }
};

constexpr int kLargestCluster = 8;
constexpr int kWidestOfTwoPerSm = 96;  // for their registers
constexpr int kFewRows = 512;

// With the plan of these rungs that should be the quickest. Throws Unsupported but on Hopper.
Launch quickest_launch(const Matrices& p, std::initializer_list<Rung> rungs);

namespace wgmma {
constexpr std::array kWidths{128, 160, 192, 224, 256};
Launch launch_of(const Matrices& p, int width);
}  // namespace wgmma

namespace split_k {
// How many the whole GPU runs at once. Large ones leave some multiprocessors over.
int clusters_held(int size, int per_sm);
Launch launch_of(const Operands<void, void>& p, DType in, DType out, const Plan& plan);
}  // namespace split_k

}  // namespace assay::gemm
