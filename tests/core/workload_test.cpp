#include "core/workload.hpp"

#include <algorithm>

#include "tests/support/support.hpp"

namespace assay::testing {
namespace {

Problem grid_problem() {
  Param height = integer_param("height", 0);
  height.follows = "width";
  return {.name = "grid",
          .params = {integer_param("width", 4), height, real_param("dt", 0.5),
                     choice_param("type", {"float32", "float16"})},
          .arrays = {{"u", Role::kInOut, "type", {"height", "width"}},
                     {"edges", Role::kOut, DType::kInt64, {{"width", 1}}}}};
}

TEST(CaseIds, HoldTheSizesAndWhatDiffersFromTheDefaultsWithKeysSorted) {
  const Problem problem = grid_problem();
  const auto id = [&](const Params& given) {
    return case_id(problem, "tiled", complete_params(problem, given));
  };
  EXPECT_EQ(id({{"dt", 0.5}}), "grid/tiled/height=4/width=4");
  EXPECT_EQ(id({{"width", 1e6}}), "grid/tiled/height=1000000/width=1000000");
  EXPECT_EQ(id({{"type", "float16"}, {"dt", 0.1}, {"height", 2}}),
            "grid/tiled/dt=0.1/height=2/type=float16/width=4");
  EXPECT_EQ(case_id({.name = "bare"}, "cpu", {}), "bare/cpu");
}

TEST(Workloads, UnknownParametersAndOversizedArraysAreRefused) {
  const Problem problem = grid_problem();
  EXPECT_TRUE(contains(error_from([&] { complete_params(problem, {{"wdth", 1}}); }), "'width'?"));
  EXPECT_TRUE(contains(error_from([&] { complete_params(problem, {{"width", 1e15}}); }), "2^40"));
}

TEST(Workloads, TheFootprintCountsAnInPlaceArrayOnce) {
  const Problem problem = grid_problem();
  const Footprint bytes = footprint(problem, complete_params(problem, {{"type", "float16"}}));
  EXPECT_EQ(bytes.input_bytes, 16 * 2);
  EXPECT_EQ(bytes.working_bytes, 16 * 2 + 5 * 8);
  EXPECT_EQ(bytes.expected_bytes, 16 * (8 + 8) + 5 * 8);
}

TEST(Workloads, DefaultInputIsUniformAndDependsOnTheSeedAlone) {
  const Problem problem = grid_problem();
  const Params params = complete_params(problem, {{"width", 200}});
  const Array u = generate_workload(problem, params, 7).inputs.at("u");
  EXPECT_TRUE(identical(u, generate_workload(problem, params, 7).inputs.at("u")));
  EXPECT_FALSE(identical(u, generate_workload(problem, params, 8).inputs.at("u")));
  const auto [low, high] = std::ranges::minmax(u.as<float>());
  EXPECT_NEAR(low, -1, 1e-3);
  EXPECT_NEAR(high, 1, 1e-3);
}

TEST(Rng, GivesThePublishedSplitMix64Sequence) {
  Rng rng(0);
  EXPECT_EQ(rng.next(), 0xE220A8397B1DCDAFULL);
  EXPECT_EQ(rng.next(), 0x6E789E6AA1B965F4ULL);
}

}  // namespace
}  // namespace assay::testing
