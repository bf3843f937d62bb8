#include "validate/fence.hpp"

namespace assay {

Block fenced_block(Executor& executor, std::int64_t bytes, const Fence& fence) {
  constexpr std::int64_t kOpenBytes = 1 << 20;
  const std::int64_t spare = fence.is_open ? kOpenBytes : 0;
  const Island island = executor.allocate_apart(bytes + spare + kUsualAlignment);
  if (fence.side == Fence::Side::kStart) return island.block;
  const std::int64_t start = (island.bytes - spare - bytes) / fence.alignment * fence.alignment;
  return {island.block, island.block.get() + start};
}

}  // namespace assay
