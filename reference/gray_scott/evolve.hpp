// The Gray-Scott steps in double precision, for the reference and for its shadows.
#pragma once

#include <cstdint>
#include <span>

#include "assay/problem.hpp"

namespace assay::gray_scott {

// The field that a run nudges after each step, as float32 rounding would.
enum class Shadow : std::uint8_t { kNone, kU, kV };

// A nudge multiplies by 1 - kNudge.
constexpr double kNudge = 0x1p-22;

// Whether `shadow` nudges the cell after `step`, counted from 0.
bool is_nudged(Shadow shadow, std::int64_t step, std::int64_t x, std::int64_t y);

struct State {
  std::span<double> u;
  std::span<double> v;
};

// Whether evolve() needs a spare state for this many steps.
bool needs_spare(std::int64_t steps);

// Takes the workload's input through all its steps, into `result`.
void evolve(const Workload& workload, Shadow shadow, State result, State spare);

}  // namespace assay::gray_scott
