#include "part.cuh"

#include <algorithm>

namespace assay::gemm {
namespace {

// Mostly fewer than would fit. With more, the first ones arrive later, and it takes 2% longer.
int stages_of(int bytes) {
  constexpr int kEnoughBytes = 160 * 1024;
  constexpr int kEnoughStages = 5;
  return std::min({std::max(kEnoughBytes / bytes, kEnoughStages), kStageRoom / bytes,
                   hopper::Barriers::kStages});
}

}  // namespace

Parts::Parts(const Operands<void, void>& p, const Plan& plan)
    : warps_(plan.groups * hopper::kWarpgroup / kWarpSize),
      cluster_(plan.parts_in_cluster(), plan.sharers()),
      stage_bytes_((plan.rows() + plan.width) * hopper::kRowBytes),
      stages_(stages_of(stage_bytes_)) {
  const Cut cut(p, plan);
  grid_ = dim3(plan.splits, cut.first, cut.second);
  const auto feed = [&](int operand, const void* matrix, int extent, int rows, bool is_first) {
    const bool is_shared = plan.sharers() > 1 && !is_first;
    const int shared_rows =
        is_shared ? 8 * static_cast<int>(ceil_div(std::min(rows, extent), 16)) : 0;
    const int loaded_rows = is_shared ? 2 * shared_rows : std::min(rows, extent);
    feeds_[operand] = {.rows = rows,
                       .last_start = hopper::last_start(extent, rows),
                       .bytes = loaded_rows * hopper::kRowBytes,
                       .offset = operand * plan.rows() * hopper::kRowBytes,
                       .shared_rows = shared_rows,
                       .is_on_y = is_first};
    maps_[operand] =
        hopper::tensor_map(matrix, extent, p.k, loaded_rows - shared_rows, hopper::Fetch::kRow);
  };
  feed(0, plan.swaps() ? p.b : p.a, cut.tall, plan.rows(), cut.is_tall_first);
  feed(1, plan.swaps() ? p.a : p.b, cut.wide, plan.width, !cut.is_tall_first);
  const int steps = static_cast<int>(ceil_div(p.k, hopper::kDepth));
  steps_ = steps / plan.splits;
  longer_ = steps % plan.splits;
}

}  // namespace assay::gemm
