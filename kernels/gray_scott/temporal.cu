// Many steps a pass, in registers.
//
// Rows stream through a pipeline with one stage for each step, so memory is crossed once for up to
// 16 steps and instruction issue is the limit. This file shares the steps between two kernels:
// `relay` is the quicker, and `strip` takes any depth and suits narrow, tall grids. Loses on grids
// a few cells wide, which leave most lanes idle.
#include "temporal.cuh"

#include <array>

namespace assay::gray_scott::temporal {
namespace {

// The relay's passes come first, and the strips' share the other steps evenly.
struct Schedule {
  explicit Schedule(const Grid& grid) : strip_steps(grid.steps) {
    // What a row of a strip costs for each step, and what the relay saves by filling the GPU with
    // fewer bands. They were fitted on an H100.
    constexpr std::int64_t kRelayCost = 16;
    constexpr std::int64_t kStripCost = 9;
    constexpr std::int64_t kRelaySaving = 20'000;
    const std::int64_t excess =
        kRelayCost * ceil_div(grid.width, relay::kKeptColumns) -
        kStripCost * ceil_div(grid.width, strip::kept_columns(strip::kMaxDepth));
    if (excess * grid.height > kRelaySaving) return;
    relays = grid.steps / relay::kDepth;
    strip_steps = grid.steps % relay::kDepth;
    constexpr int kLeastDepth = 8;  // a shallower pass waits for memory
    for (; relays > 0 && strip_steps < kLeastDepth * strips(); --relays)
      strip_steps += relay::kDepth;
  }

  std::int64_t strips() const { return ceil_div(strip_steps, strip::kMaxDepth); }
  std::int64_t passes() const { return relays + strips(); }
  // Of the strips' pass that `later` others follow.
  int depth(std::int64_t later) const { return static_cast<int>((strip_steps + later) / strips()); }

  std::int64_t relays = 0;
  std::int64_t strip_steps;
};

Launch prepare(const Planar& p, Bind& bind) {
  // Between passes the rows are padded to whole vectors, whatever the width.
  const int width = static_cast<int>(p.width);
  const int pitch = static_cast<int>(kVector * ceil_div(width, kVector));
  const auto padded = [&](Fields<float> unpadded) -> Plane<float> {
    if (pitch == p.width) return {unpadded, pitch};
    return {{bind.scratch<float>(pitch * p.height), bind.scratch<float>(pitch * p.height)}, pitch};
  };
  const std::array between{padded(p.spare), padded(p.last)};

  const Schedule schedule(p);
  const std::int64_t strips = schedule.strips();
  const int strip_blocks =
      strips > 0 ? strip::best_blocks(p.cells(), schedule.depth(strips - 1)) : 0;
  const int relay_blocks = schedule.relays > 0 ? relay::best_blocks(p.cells()) : 0;

  return [=, &p](Stream stream) {
    Pass pass{Rates(p), {p.first, width}, {}, width, static_cast<int>(p.height)};
    for (std::int64_t later = schedule.passes(); later-- > 0;) {
      pass.to = later == 0 ? Plane<float>{p.last, width} : between.at((later - 1) % 2);
      if (later >= strips) {
        relay::enqueue(pass, relay_blocks, stream);
      } else {
        strip::enqueue(pass, schedule.depth(later), strip_blocks, stream);
      }
      pass.from = {{pass.to.u, pass.to.v}, pass.to.pitch};
    }
  };
}

// Without the halos: the blocks that share one run at about the same time, and meet in the L2.
double bytes_moved(const Params& params) {
  return pass_bytes(params) * static_cast<double>(Schedule(Grid(params)).passes());
}

const Register variant{{.name = "temporal",
                        .idea = "up to 16 steps a pass in registers, streaming down strips",
                        .accuracy = "f32",
                        .tuned = true,
                        .declines = nullptr,
                        .bytes_moved = bytes_moved},
                       prepare};

}  // namespace
}  // namespace assay::gray_scott::temporal
