// Plans, shares, sample counts and devices.
#include <algorithm>

#include "bench/timing.hpp"
#include "device/gpus.hpp"
#include "plugins/compile_cache.hpp"
#include "plugins/toolchain.hpp"
#include "run/shard.hpp"
#include "tests/support/support.hpp"

namespace assay::testing {
namespace {

Plan plan_of(const Request& request) {
  Host host({}, nullptr);
  Supervisor supervisor(host);
  return make_plan(supervisor, request);
}

TEST(Plan, ASizeReplacesTheSuiteUnlessOneWasNamed) {
  Request request{{.settings = {"width=33"}}, {"gray_scott"}};
  EXPECT_EQ(plan_of(request).size(), 1U);
  request.suite_was_named = true;
  const Plan plan = plan_of(request);
  ASSERT_EQ(plan.size(), 2U);
  EXPECT_EQ(plan[0].params.integer("height"), 8192);
  EXPECT_EQ(plan[0].params.integer("width"), 33);
}

TEST(Plan, ASettingAppliesOnlyToTheProblemsThatHaveIt) {
  const auto plan = plan_of({{.settings = {"steps=3"}}, {"particles", "jacobi"}});
  EXPECT_EQ(plan.front().params.integer("steps"), 3);
  EXPECT_FALSE(plan.back().params.contains("steps"));
}

TEST(Plan, SharesOfTheFullSuiteCostAboutTheSame) {
  const Plan plan = plan_of({{.suite = Suite::kFull}});
  std::vector<double> loads(4);
  for (int index = 0; index < 4; ++index) {
    for (const PlannedWorkload& planned : share_of(plan, {index, 4}))
      loads[index] += cost_of(planned);
  }
  EXPECT_LT(std::ranges::max(loads), 1.2 * std::ranges::min(loads));
}

TEST(Samples, FillTheBudgetBetweenFiveAnd200OrAreThreeForASlowVariant) {
  EXPECT_EQ(samples_for(1, 1e-6, Side::kGpu), 200);
  EXPECT_EQ(samples_for(1, 0x1p-5, Side::kGpu), 32);
  EXPECT_EQ(samples_for(1, 0.5, Side::kGpu), 5);
  EXPECT_EQ(samples_for(1, 10, Side::kGpu), 3);
  EXPECT_EQ(samples_for(1, 10, Side::kCpu), 3);
}

TEST(Devices, TheDefaultIsTheNewestAndRanksTakeTurns) {
  const GpuSurvey survey{{{.index = 0, .capability = 80}, {.index = 1, .capability = 90}}};
  const auto chosen = [&](const char* device) {
    return choose_gpu(survey, device).value_or(Gpu{-1}).index;
  };
  EXPECT_EQ(chosen(""), 1);
  EXPECT_EQ(chosen("cpu"), -1);
  EXPECT_EQ(chosen("rank 2"), 0);
  EXPECT_EQ(chosen("rank 3"), 1);
  EXPECT_THROW(chosen("2"), MachineError);
}

TEST(Targets, AreTheCardsOwnOrPtxForOneNewerThanTheToolkit) {
  const std::vector<int> supported{75, 80, 90};
  EXPECT_EQ(gencode_flags("", {90}, supported), Words{"-gencode=arch=compute_90a,code=sm_90a"});
  EXPECT_EQ(gencode_flags("", {61, 80}, supported), Words{"-gencode=arch=compute_80,code=sm_80"});
  EXPECT_EQ(gencode_flags("", {120}, supported), Words{"-gencode=arch=compute_90,code=compute_90"});
  EXPECT_EQ(
      gencode_flags("sm_80", {90}, supported),
      (Words{"-gencode=arch=compute_80,code=compute_80", "-gencode=arch=compute_80,code=sm_80"}));
  for (const char* bad : {"85", "hopper", "90b", "80,"}) {
    EXPECT_TRUE(
        contains(error_from([&] { gencode_flags(bad, {}, supported); }), "has: 75, 80, 90"));
  }
}

TEST(Dependencies, AreReadWithTheirEscapes) {
  EXPECT_EQ(parse_dependencies("p.so : a.cu \\\n  my\\ dir/b.h c$$\\#.h\n"),
            (std::vector<std::string>{"a.cu", "my dir/b.h", "c$#.h"}));
}

}  // namespace
}  // namespace assay::testing
