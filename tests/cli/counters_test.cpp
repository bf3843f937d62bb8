// `assay profile` with the real ncu, which reads the counters of the whole card.
#include "plugins/tools.hpp"
#include "tests/cli/unruly.hpp"
#include "tests/support/variants.hpp"

namespace assay::testing {
namespace {

using RealCounters = UnrulyTest;

TEST_F(RealCounters, ProfileFindsJustTheTimedKernelsOfACase) {
  ASSAY_NEEDS_GPU();
  if (!find_tool(kNcu)) GTEST_SKIP() << "there is no ncu";
  const Ran ran = assay("profile particles/soa --set count=2^24 --set steps=3 --kernels 2 --out o");
  if (contains(ran.err, "ERR_NVGPUCTRPERM")) GTEST_SKIP() << "this user may not read the counters";
  ASSERT_EQ(ran.code, 0) << ran.err;
  const Counters counters = results_in("o/results.json").cases.at(0).counters.value_or(Counters{});
  EXPECT_EQ(counters.kernels, 2);
  EXPECT_TRUE(counters.capped);
  EXPECT_DOUBLE_EQ(counters.model_bytes.value_or(0), 2 * 40 * 0x1p24);
  EXPECT_NEAR(counters.dram_bytes.value_or(0) / (2 * 40 * 0x1p24), 1, 0.15);
  EXPECT_TRUE(exists(folder / counters.report));
}

}  // namespace
}  // namespace assay::testing
