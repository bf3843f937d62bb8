// Solvers that are wrong on purpose: one plain loop, with one fault at a time.
#include <algorithm>
#include <vector>

#include "assay/layouts/gray_scott.hpp"
#include "assay/register.hpp"

namespace assay::gray_scott::mutants {
namespace {

enum class Fault : std::uint8_t { kNone, kPeriodic, kNoClamp, kNewU, kHalfPrecision };

// A rectangle of cells, with its place in the grid.
struct Patch {
  std::int64_t left;
  std::int64_t top;
  std::int64_t width;
  std::int64_t height;
  std::vector<Cell> cells;

  Cell at(std::int64_t x, std::int64_t y, bool periodic) const {
    if (periodic) return cells[(y + height) % height * width + (x + width) % width];
    return cells[std::clamp<std::int64_t>(y, 0, height - 1) * width +
                 std::clamp<std::int64_t>(x, 0, width - 1)];
  }
};

// The part of the rectangle that lies in the grid.
Patch cut(const Grid& grid, const Cell* from, std::int64_t left, std::int64_t top,
          std::int64_t right, std::int64_t bottom) {
  Patch patch{std::max<std::int64_t>(left, 0), std::max<std::int64_t>(top, 0)};
  patch.width = std::min(right, grid.width) - patch.left;
  patch.height = std::min(bottom, grid.height) - patch.top;
  for (std::int64_t y = patch.top; y < patch.top + patch.height; ++y) {
    const Cell* row = from + y * grid.width + patch.left;
    patch.cells.insert(patch.cells.end(), row, row + patch.width);
  }
  return patch;
}

float through_half(float value) { return static_cast<float>(static_cast<double>(Float16(value))); }

Cell next_cell(const Grid& g, Cell c, Cell around, Fault fault) {
  const Cell right = g.advance(c, around);
  const float reaction = c.u * c.v * c.v;
  switch (fault) {
    case Fault::kNoClamp:
      return {c.u + g.dt * (g.du * (around.u - 4 * c.u) - reaction + g.feed * (1 - c.u)),
              c.v + g.dt * (g.dv * (around.v - 4 * c.v) + reaction - (g.feed + g.kill) * c.v)};
    case Fault::kNewU:
      return {right.u, g.advance({right.u, c.v}, around).v};
    case Fault::kHalfPrecision:
      return {through_half(right.u), through_half(right.v)};
    default:
      return right;
  }
}

void take_steps(const Grid& grid, std::int64_t steps, Fault fault, Patch& patch) {
  for (std::int64_t step = 0; step < steps; ++step) {
    const Patch old = patch;
    for (std::int64_t i = 0; i < std::ssize(patch.cells); ++i) {
      Cell around{0, 0};
      for (const auto& [dx, dy] : {std::pair{-1, 0}, {1, 0}, {0, -1}, {0, 1}}) {
        const Cell c = old.at(i % old.width + dx, i / old.width + dy, fault == Fault::kPeriodic);
        around = {around.u + c.u, around.v + c.v};
      }
      patch.cells[i] = next_cell(grid, old.cells[i], around, fault);
    }
  }
}

template <Fault kFault>
void solve_with(const Pairs& p) {
  Patch whole = cut(p, p.first, 0, 0, p.width, p.height);
  take_steps(p, p.steps, kFault, whole);
  std::ranges::copy(whole.cells, p.last);
}

void step_short(const Pairs& p) {
  Pairs changed = p;
  --changed.steps;
  solve_with<Fault::kNone>(changed);
}

void feed_off(const Pairs& p) {
  Pairs changed = p;
  changed.feed *= 1.001F;
  solve_with<Fault::kNone>(changed);
}

void one_cell_off(const Pairs& p) {
  solve_with<Fault::kNone>(p);
  p.last[p.cells() / 2].v += 1e-4F;
}

void halo_short(const Pairs& p) {
  constexpr std::int64_t kTile = 32;
  constexpr std::int64_t kDepth = 8;
  constexpr std::int64_t kHalo = kDepth - 1;
  const std::int64_t passes = (p.steps + kDepth - 1) / kDepth;
  const auto advance_tile = [&](std::int64_t pass, std::int64_t left, std::int64_t top) {
    Patch patch = cut(p, p.source(pass, passes), left - kHalo, top - kHalo, left + kTile + kHalo,
                      top + kTile + kHalo);
    take_steps(p, std::min(kDepth, p.steps - pass * kDepth), Fault::kNone, patch);
    for (std::int64_t y = top; y < std::min(top + kTile, p.height); ++y) {
      for (std::int64_t x = left; x < std::min(left + kTile, p.width); ++x) {
        p.target(pass, passes)[y * p.width + x] = patch.at(x - patch.left, y - patch.top, false);
      }
    }
  };
  for (std::int64_t pass = 0; pass < passes; ++pass) {
    for (std::int64_t top = 0; top < p.height; top += kTile) {
      for (std::int64_t left = 0; left < p.width; left += kTile) advance_tile(pass, left, top);
    }
  }
}

Variant mutant(const char* name, const char* idea, const char* caught_on = "width=67 height=45") {
  return {.name = name, .idea = idea, .caught_on = caught_on};
}

const Register mutants[] = {
    {mutant("periodic_edges", "the edges wrap around"), solve_with<Fault::kPeriodic>},
    {mutant("step_short", "stops one step early"), step_short},
    {mutant("no_clamp", "values may leave [0, 1]"), solve_with<Fault::kNoClamp>},
    {mutant("feed_off", "feed is 0.1% too large"), feed_off},
    {mutant("new_u", "v is computed from the new u"), solve_with<Fault::kNewU>},
    {mutant("half_precision", "the state is rounded to float16"),
     solve_with<Fault::kHalfPrecision>},
    {mutant("halo_short", "eight steps on a halo of seven cells",
            "width=131 height=67 du=0.25 dv=0.25 steps=8"),
     halo_short},
    {mutant("one_cell_off", "one cell is off by 1e-4", "width=67 height=45 steps=8"), one_cell_off},
};

}  // namespace
}  // namespace assay::gray_scott::mutants
