#include "bench/kernel_trace.hpp"

#include "tests/support/support.hpp"

namespace assay::testing {
namespace {

// The harness's flush, then two kernels that overlap on two streams and a third after a gap, then
// the harness's copy of the outputs.
std::vector<ActivityRecord> one_launch() {
  return {
      {"copy", 41000, 50000, 7, 1},         {"assay_flush", 0, 9000, 1, 1},
      {"assay_bracket", 9000, 10000, 2, 1}, {"_Z4stepPf", 11000, 15000, 3, 1, "8x1x1", "32x1x1"},
      {"side", 13000, 18000, 4, 9},         {"_Z4stepPf", 30000, 34000, 5, 1, "8x1x1", "32x1x1"},
      {"assay_bracket", 40000, 41000, 6, 1}};
}

TEST(KernelTrace, IsTheUnionOfTheVariantsOwnIntervals) {
  const KernelTrace trace = trace_between_brackets(one_launch()).value();
  EXPECT_DOUBLE_EQ(trace.busy_s, 11e-6);
  EXPECT_EQ(trace.launches, 3);
  ASSERT_EQ(trace.kernels.size(), 2U);
  EXPECT_EQ(trace.kernels[0].name, "step(float*)");
  EXPECT_EQ(trace.kernels[0].launches, 2);
  EXPECT_DOUBLE_EQ(trace.kernels[0].time_s, 8e-6);
  EXPECT_EQ(trace.kernels[1].stream, 1);
  EXPECT_EQ(trace.stray, "");
}

TEST(KernelTrace, NamesWorkThatRanBeforeOrAfterTheClock) {
  for (const auto& [start_ns, end_ns] : {std::pair(2000, 3000), std::pair(13000, 45000)}) {
    std::vector<ActivityRecord> records = one_launch();
    records[4].start_ns = start_ns;
    records[4].end_ns = end_ns;
    EXPECT_TRUE(
        contains(trace_between_brackets(records).value().stray, "runs side on another stream"));
  }
}

TEST(KernelTrace, SettlesSoonerTheSteadierItIs) {
  const auto traces_needed = [](double noise) {
    std::vector<KernelTrace> traces;
    while (traces.size() < 100 && !have_settled(traces))
      traces.push_back({1e-3 * (traces.size() % 2 == 0 ? 1 + noise : 1 - noise)});
    return traces.size();
  };
  EXPECT_EQ(traces_needed(0), 5U);
  // After an even number n of them, the standard error is noise / sqrt(n - 1).
  EXPECT_EQ(traces_needed(0.00111), 6U);
  EXPECT_EQ(traces_needed(0.01), 100U);
}

TEST(KernelTrace, DoesNotSettleWhileWorkMayStray) {
  std::vector<KernelTrace> traces(9, {1e-3});
  EXPECT_TRUE(have_settled(traces));
  traces[4].stray = "runs side on another stream";
  EXPECT_FALSE(have_settled(traces));
}

TEST(KernelTrace, IsAbsentWhereNothingWasRecorded) { EXPECT_FALSE(trace_between_brackets({})); }

}  // namespace
}  // namespace assay::testing
