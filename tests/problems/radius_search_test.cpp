// Known rows, brute force on small clouds, the judge's band, and users' point clouds.
#include <algorithm>
#include <cmath>
#include <utility>

#include "base/files.hpp"
#include "base/format.hpp"
#include "formats/input.hpp"
#include "formats/npy.hpp"
#include "tests/problems/known_answer.hpp"
#include "tests/support/support.hpp"
#include "validate/judge.hpp"

namespace assay::testing {
namespace {

using RowSets = std::vector<std::vector<std::int32_t>>;

RowSets sorted_rows(const Arrays& outputs) {
  const auto offsets = outputs.at("offsets").as<std::int64_t>();
  const auto indices = outputs.at("indices").as<std::int32_t>();
  RowSets rows;
  for (std::size_t query = 0; query + 1 < offsets.size(); ++query) {
    std::ranges::sort(
        rows.emplace_back(indices.begin() + offsets[query], indices.begin() + offsets[query + 1]));
  }
  return rows;
}

RowSets by_brute_force(const Workload& workload) {
  const auto points = workload.input<float>("points");
  const auto spheres = workload.input<float>("spheres");
  RowSets rows(spheres.size() / 4);
  for (std::size_t q = 0; q < rows.size(); ++q) {
    for (std::size_t p = 0; p < points.size() / 3; ++p) {
      double squared = 0;
      for (int axis = 0; axis < 3; ++axis)
        squared += std::pow(double{points[3 * p + axis]} - spheres[4 * q + axis], 2);
      if (std::sqrt(squared) <= spheres[4 * q + 3]) rows[q].push_back(static_cast<int>(p));
    }
  }
  return rows;
}

Workload cloud_from(std::string_view text, const Params& given = {}) {
  const TempDir folder;
  write_file(folder / "cloud.txt", text);
  return load_workload(find_problem("radius_search"), given, folder / "cloud.txt");
}

using RadiusSearch = KnownAnswer;

TEST_P(RadiusSearch, TenSpheresOnTheDiagonalHold52Points) {
  const Arrays outputs = outputs_of(
      load_workload(find_problem("radius_search"), {}, source_path("examples/spheres.csv")));
  const auto offsets = outputs.at("offsets").as<std::int64_t>();
  EXPECT_EQ(std::vector(offsets.begin(), offsets.end()),
            (std::vector<std::int64_t>{0, 1, 4, 7, 12, 17, 24, 32, 39, 46, 52}));
  EXPECT_EQ(sorted_rows(outputs).at(3), (std::vector<std::int32_t>{1, 2, 3, 4, 5}));
}

// Whole coordinates and radii make the arithmetic exact, so ties have one right answer.
TEST_P(RadiusSearch, AgreesWithBruteForceOnSmallCloudsWithDuplicatesAndTies) {
  Rng rng(11);
  for (int round = 0; round < 60; ++round) {
    const auto whole = [&](double low, double high) { return std::floor(rng.uniform(low, high)); };
    Workload workload = workload_of(
        "radius_search", fmt::format("count={} queries={}", whole(0, 150), whole(0, 70)));
    const auto points = workload.input<float>("points");
    const auto spheres = workload.input<float>("spheres");
    const double extent = whole(1, 9);
    for (float& value : points) value = static_cast<float>(whole(-extent, extent));
    for (std::size_t i = 0; i < spheres.size(); ++i) {
      spheres[i] = static_cast<float>(i % 4 == 3 ? whole(0, 6) : whole(-extent - 2, extent + 2));
    }
    const RowSets expected = by_brute_force(workload);
    ASSERT_EQ(sorted_rows(outputs_of(workload)), expected) << "round " << round;
  }
}

ASSAY_FOR_REFERENCE_AND_VARIANTS(RadiusSearch, "radius_search");

TEST(RadiusReference, AgreesWithBruteForceOnACloudThatItCutsIntoParts) {
  for (const std::string cloud : {"lattice radius=3", "uniform radius=20", "equal"}) {
    const Workload workload = workload_of("radius_search", "count=70001 queries=24 cloud=" + cloud);
    const RowSets expected = by_brute_force(workload);
    EXPECT_TRUE(sorted_rows(solve_workload(workload).values) == expected) << cloud;
  }
}

// The awkward sizes end below this, since a CPU has to take them too.
TEST(RadiusGrid, IsRightWhereItSortsIntoSlabsFirst) {
  ASSAY_NEEDS_GPU();
  const RegisteredVariant& grid = variant_with(find_problem("radius_search"), {"grid"});
  for (const char* settings : {"count=2097153 neighbors=2", "count=2000003 queries=33 cloud=shell",
                               "count=65 queries=2000003"}) {
    EXPECT_TRUE(passes(grid, workload_of("radius_search", settings)));
  }
}

TEST(RadiusGrid, IsRightOnManyUnequalRadii) {
  ASSAY_NEEDS_GPU();
  const RegisteredVariant& grid = variant_with(find_problem("radius_search"), {"grid"});
  for (const char* settings :
       {"count=262145", "count=262145 cloud=outlier", "count=262145 cloud=clustered neighbors=15",
        "count=4099 queries=270001 cloud=shell"}) {
    EXPECT_TRUE(passes(grid, workload_of("radius_search", std::string(settings) + " radii=mixed")))
        << settings;
  }
}

// A warp's trail holds 1,536 points, and past 2^21 queries there is none.
TEST(RadiusGrid, IsRightOnLongRowsWithAndWithoutATrail) {
  ASSAY_NEEDS_GPU();
  const RegisteredVariant& grid = variant_with(find_problem("radius_search"), {"grid"});
  for (const char* settings : {"count=50021 cloud=clustered neighbors=20", "count=1535 cloud=equal",
                               "count=1536 cloud=equal", "count=1537 cloud=equal",
                               "count=33 queries=2097153 cloud=equal"}) {
    EXPECT_TRUE(passes(grid, workload_of("radius_search", settings))) << settings;
  }
}

// A crowded cell makes a row look too long for the stash, although the crowd is out of its reach.
TEST(RadiusGrid, IsRightOnShortRowsBesideACrowd) {
  ASSAY_NEEDS_GPU();
  for (const int near : {0, 5, 32, 33}) {
    Workload workload = workload_of("radius_search", "count=1031 queries=70 cloud=equal radius=1");
    const auto points = workload.input<float>("points");
    const auto spheres = workload.input<float>("spheres");
    for (std::size_t i = 0; i < 1031; ++i) points[3 * i] = std::cmp_less(i, near) ? 1.3F : 0.1F;
    for (std::size_t i = 0; i < 70; ++i) spheres[4 * i] = 1.2F;
    EXPECT_EQ(solve_workload(workload).values.at("indices").size(), 70 * near);
    EXPECT_TRUE(passes(variant_with(*workload.problem, {"grid"}), workload)) << near;
  }
}

// Squares that underflow let in points beyond the radius, and the count and the fill must agree on
// them.
TEST(RadiusGrid, FillsRowsAsItCountedThemWhereSquaresUnderflow) {
  ASSAY_NEEDS_GPU();
  for (const char* radii : {"equal", "mixed"}) {
    Workload workload =
        workload_of("radius_search", std::string("count=1031 neighbors=113 radii=") + radii);
    for (const char* name : {"points", "spheres"}) {
      for (float& value : workload.input<float>(name)) value *= 1e-23F;
    }
    EXPECT_TRUE(passes(variant_with(*workload.problem, {"grid"}), workload)) << radii;
  }
}

TEST(RadiusRows, AreRightEitherSideOfTheLengthThatFitsAByte) {
  ASSAY_NEEDS_GPU();
  const Workload workload =
      workload_of("radius_search", "count=4099 queries=2000003 neighbors=32 radii=mixed");
  const Expected expected = solve_workload(workload);
  const auto offsets = expected.values.at("offsets").as<std::int64_t>();
  for (const int length : {254, 255, 256}) {
    const auto holds = [&](std::int64_t begin, std::int64_t end) { return end - begin == length; };
    EXPECT_NE(std::ranges::adjacent_find(offsets, holds), offsets.end()) << length;
  }
  for (const char* name : {"grid", "bvh_sorted"})
    EXPECT_TRUE(passes(variant_with(*workload.problem, {name}), workload, &expected)) << name;
}

TEST(RadiusJudge, LetsOnlyPairsInTheBandGoEitherWay) {
  // From the first point: itself, one on the sphere, one a rounding outside, and one well outside.
  Workload workload = cloud_from("x y z r\n0 0 0 1\n1 0 0 0\n0 1.0000001 0 0\n0 0 1.00001 0\n");
  const Expected expected = solve_workload(workload);
  EXPECT_EQ(expected.capacity.at("indices"), 6);
  const auto verdict_on = [&](std::vector<std::int32_t> row) {
    const std::int64_t size = std::ssize(row);
    row.insert(row.end(), {1, 2, 3});
    return judge_outputs(
        workload, expected,
        {{"offsets", Array::of<std::int64_t>({5}, {0, size, size + 1, size + 2, size + 3})},
         {"indices", Array::of({size + 3}, row)}});
  };
  EXPECT_EQ(verdict_on({1, 0}).status, Status::kPass);
  EXPECT_EQ(verdict_on({0}).status, Status::kPass);
  EXPECT_NEAR(verdict_on({2, 0, 1}).bound_used, 1.0 / 3, 1e-9);
  EXPECT_TRUE(contains(verdict_on({1}).reason, "lacks point 0"));
  EXPECT_TRUE(contains(verdict_on({0, 1, 3}).reason, "holds point 3"));
  EXPECT_TRUE(contains(verdict_on({0, 1, 1}).reason, "more than once"));
  EXPECT_TRUE(contains(verdict_on({0, 4}).reason, "no point's index"));
}

TEST(RadiusJudge, CallsImpossibleOffsetsWrong) {
  const Workload workload = cloud_from("0 0 0 1\n5 0 0 1\n");
  for (const auto& offsets : std::vector<std::vector<double>>{
           {1, 1, 2}, {0, 3, 2}, {0, 1, 1e15}, {0, -1, 2}, {0, 0.5, 2}, {0, NAN, 2}}) {
    const Arrays outputs{{"offsets", Array::of({3}, offsets)},
                         {"indices", Array::of<std::int64_t>({2}, {0, 1})}};
    EXPECT_EQ(judge_outputs(workload, solve_workload(workload), outputs).status, Status::kWrong);
  }
}

TEST(RadiusInput, ABadValueIsRefusedWithItsRow) {
  for (const char* row : {"1 nan 3 1", "1 2 inf 1", "1 2 3 -1", "1 2 3 nan", "1e19 2 3 1"}) {
    EXPECT_TRUE(
        contains(error_from([&] { cloud_from(std::string("0 0 0 1\n") + row); }), "row 1 of"));
  }
}

TEST(RadiusInput, AMissingRadiusComesFromTheSetting) {
  EXPECT_TRUE(contains(error_from([] { cloud_from("1 2 3\n"); }), "--set radius=R"));
  const Workload workload = cloud_from("1 2 3\n", {{"radius", 2.5}});
  EXPECT_EQ(workload.inputs.at("spheres").get(3), 2.5);
  EXPECT_TRUE(workload.notes.empty());
}

TEST(RadiusInput, ASettingThatContradictsTheSpheresIsRefused) {
  Workload workload = cloud_from("1 2 3 4\n");
  workload.params["radius"] = 0.5;
  EXPECT_TRUE(contains(error_from([&] { workload.problem->admit(workload); }), "has r = 4"));
}

TEST(RadiusInput, SurveyCoordinatesLoadWithAWarningOfTheirSpacing) {
  const Workload workload = cloud_from("694386.212,5155487.512,381.036\n", {{"radius", 1.0}});
  EXPECT_EQ(workload.inputs.at("points").get(1), 5155487.5);
  EXPECT_TRUE(contains(workload.notes.at(0), "spacing of 0.5"));
  EXPECT_TRUE(cloud_from("694386.212,5155487.512,381.036\n", {{"radius", 500.0}}).notes.empty());
}

TEST(RadiusInput, ABareArrayOfFourColumnsIsPointsAndSpheres) {
  const TempDir folder;
  write_npy(folder / "cloud.npy", Array::of<float>({2, 4}, {1, 2, 3, 4, 5, 6, 7, 8}));
  const Workload workload = load_workload(find_problem("radius_search"), {}, folder / "cloud.npy");
  EXPECT_TRUE(
      identical(workload.inputs.at("points"), Array::of<float>({2, 3}, {1, 2, 3, 5, 6, 7})));
  EXPECT_EQ(workload.inputs.at("spheres").get(7), 8);
}

TEST(RadiusResult, IsRefusedWithItsSizeWhereNoMemoryCouldHoldIt) {
  const Workload workload = workload_of("radius_search", "count=1e5 queries=4e6 cloud=equal");
  EXPECT_TRUE(contains(error_from<OutOfMemory>([&] { solve_workload(workload); }), "1.60 TB"));
}

}  // namespace
}  // namespace assay::testing
