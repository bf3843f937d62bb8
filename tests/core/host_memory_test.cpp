// Large arrays take the memory that earlier ones have left.
#include "base/host_memory.hpp"

#include <algorithm>
#include <array>

#include "tests/support/support.hpp"

namespace assay::testing {
namespace {

constexpr std::int64_t kPartBytes = 16 << 20;

std::shared_ptr<std::byte> marked(std::int64_t bytes, std::uint8_t mark) {
  auto block = allocate_reused(bytes);
  parallel_fill(block.get(), mark, bytes);
  return block;
}

// Fresh pages hold zeros.
std::int64_t pages_with(std::uint8_t mark, const std::shared_ptr<std::byte>& block,
                        std::int64_t bytes) {
  std::int64_t pages = 0;
  for (std::int64_t at = 0; at < bytes; at += 4096)
    pages += block.get()[at] == std::byte{mark} ? 1 : 0;
  return pages;
}

TEST(ReusedMemory, IsSplitWithoutOverlapAndJoinedInAnyOrder) {
  const MemoryReuse reuse;
  marked(3 * kPartBytes, 9);
  std::array order{0, 1, 2};
  do {
    std::array parts{marked(kPartBytes, 1), marked(kPartBytes, 2), marked(kPartBytes, 3)};
    for (const int i : order) {
      EXPECT_EQ(pages_with(i + 1, parts.at(i), kPartBytes), kPartBytes / 4096);
      parts.at(i).reset();
    }
    const auto whole = allocate_reused(3 * kPartBytes - 5);
    EXPECT_EQ(pages_with(0, whole, 3 * kPartBytes - 5), 0);
  } while (std::ranges::next_permutation(order).found);
}

TEST(ReusedMemory, IsGivenBackAtTheEndEvenByAnArrayThatOutlivesIt) {
  std::shared_ptr<std::byte> survivor;
  {
    const MemoryReuse reuse;
    survivor = marked(kPartBytes, 9);
    marked(kPartBytes, 9);
  }
  survivor.reset();
  const MemoryReuse again;
  EXPECT_EQ(pages_with(9, allocate_reused(kPartBytes), kPartBytes), 0);
}

TEST(ReusedMemory, IsGivenBackBeforeARequestIsRefused) {
  const MemoryReuse reuse;
  marked(kPartBytes, 9);
  EXPECT_THROW(allocate_reused(std::int64_t{1} << 50), OutOfMemory);
  EXPECT_EQ(pages_with(9, allocate_reused(kPartBytes), kPartBytes), 0);
}

}  // namespace
}  // namespace assay::testing
