#include "reports/charts/charts.hpp"

#include "reports/charts/scale.hpp"
#include "reports/charts/sweeps.hpp"
#include "tests/results/made_up.hpp"

namespace assay::testing {
namespace {

CaseResult grid_case(std::int64_t width, std::int64_t height, const std::string& kind = "even") {
  CaseResult result = timed_case("plain", {1}, width * height);
  result.id += "/" + std::to_string(width) + kind;
  result.params = {{"width", width}, {"height", height}, {"kind", kind}};
  return result;
}

// Each sweep's axis and number of points.
std::vector<std::string> sweeps_among(std::vector<CaseResult> cases) {
  const Series series = series_of(results_of(std::move(cases)));
  const Report report({&series, 1});
  std::vector<std::string> found;
  for (const SizeSweep& sweep : size_sweeps(report.problems.at(0), 5))
    found.push_back(sweep.param + ":" + std::to_string(sweep.points.size()));
  return found;
}

TEST(Charts, ScalesEndOnRoundNumbersAndPlaceValuesInProportion) {
  const Scale linear({3, 70}, false);
  EXPECT_EQ(linear.ticks(), (std::vector{0.0, 20.0, 40.0, 60.0, 80.0}));
  EXPECT_DOUBLE_EQ(linear.share(20), 0.25);
  const Scale logarithmic({1, 1e4}, true);
  EXPECT_EQ(logarithmic.ticks(), (std::vector{1.0, 10.0, 100.0, 1e3, 1e4}));
  EXPECT_NEAR(logarithmic.share(100), 0.5, 1e-12);
  EXPECT_EQ(Scale({0, 5}, true).share(0), 0);
}

TEST(Charts, ABarsLengthIsItsSpeed) {
  const Series series = series_of(small_ladder());
  const std::vector<SpeedBar> bars =
      speed_bars(Report({&series, 1}).problems.at(0).workloads.at(0));
  // The longest is the far end of tuned's whisker, 1.6 ms.
  EXPECT_DOUBLE_EQ(bars.at(0).length, 1.6 / 4);
  EXPECT_DOUBLE_EQ(bars.at(1).length, 1.6 / 2);
  EXPECT_DOUBLE_EQ(bars.at(1).whisker.low, 1.6 / 2.5);
  EXPECT_EQ(bars.at(2).length, 0);
}

TEST(Charts, ASweepJoinsOnlyWorkloadsThatDifferInSize) {
  using Found = std::vector<std::string>;
  EXPECT_EQ(sweeps_among({grid_case(1, 9), grid_case(2, 9), grid_case(4, 9)}), Found{"width:3"});
  EXPECT_EQ(sweeps_among({grid_case(2, 2), grid_case(4, 4), grid_case(8, 8)}), Found{":3"});
  EXPECT_EQ(sweeps_among({grid_case(2, 2), grid_case(4, 4, "clustered")}), Found{});
  EXPECT_EQ(sweeps_among(
                {grid_case(1, 9), grid_case(2, 9), grid_case(1, 9, "odd"), grid_case(2, 9, "odd")}),
            (Found{"width:2", "width:2"}));
}

TEST(Charts, SweepsOfAParameterAreNotStrungTogetherByTheirWorkingSets) {
  std::vector<CaseResult> cases;
  for (const int height : {3, 5}) {
    for (const int width : {1, 2, 4}) cases.push_back(grid_case(width, height));
  }
  EXPECT_EQ(sweeps_among(cases), (std::vector<std::string>{"width:3", "width:3"}));
}

TEST(Charts, NoLineJoinsWorkloadsOfMuchTheSameSizeButOtherShapes) {
  const auto has_lines = [](std::vector<CaseResult> cases) {
    const Series series = series_of(results_of(std::move(cases)));
    const Report report({&series, 1});
    return contains(svg_file(sweep_charts(report.problems.at(0)).at(0).rate), "class=\"line\"");
  };
  EXPECT_TRUE(has_lines({grid_case(8, 8), grid_case(9, 9)}));
  EXPECT_FALSE(has_lines({grid_case(8, 8), grid_case(1, 81)}));
}

TEST(Charts, RatiosFarBelowOneLeaveMostOfTheScaleToTheRest) {
  const Scale wide = Scale::of_ratios({1e-3, 0.9, 1.1});
  EXPECT_DOUBLE_EQ(wide.share(0.5), 0.3);
  EXPECT_GT(wide.share(1) - wide.share(0.9), 0.05);
  EXPECT_GT(wide.share(1e-3), 0);
  EXPECT_NEAR(wide.share(1e-2) - wide.share(1e-3), wide.share(0.1) - wide.share(1e-2), 1e-12);
  EXPECT_EQ(wide.ticks(), (std::vector{1e-3, 1e-2, 0.1, 0.5, 0.8, 1.0, 1.25}));
  for (const double ratio : {1e-90, 0.3, 1.0, 1e3, 1e90}) {
    const Scale scale = Scale::of_ratios({ratio});
    EXPECT_EQ(std::ranges::count(scale.ticks(), 1.0), 1) << ratio;
    for (const double value : {1.0, ratio})
      EXPECT_TRUE(scale.share(value) > 0 && scale.share(value) < 1) << ratio;
  }
  EXPECT_EQ(Scale::of_ratios({0.9, 1e3}).knee(), 0);
}

// At each of three counts: plain takes 4 ms, tuned 2 ms, and slow 4 s.
Results swept_ladder() {
  Results results = results_of({});
  for (const int count : {10, 20, 40}) {
    results.cases.push_back(timed_case("plain", {4e-3}, count));
    results.cases.push_back(timed_case("tuned", {2e-3}, count));
    results.cases.push_back(timed_case("slow", {4}, count));
  }
  return results;
}

std::vector<std::string> speedup_files(Results results) {
  const Series series = series_of(std::move(results));
  std::vector<std::string> files;
  for (const ChartFile& file : chart_files(Report({&series, 1}))) {
    if (file.name.starts_with("speedup-sum")) files.push_back(file.svg);
  }
  return files;
}

TEST(Charts, ASweepShowsTheSpeedupOverItsBaseline) {
  Results results = swept_ladder();
  results.cases[4].verdict.status = Status::kWrong;
  for (CaseResult& result : results.cases) {
    if (result.variant == "slow") result.accuracy = "f64";
  }
  const std::string svg = speedup_files(results).at(0);
  for (const char* part :
       {"sum: speed-up over plain against count", "sum/tuned/count=10: 2.00× over plain",
        "sum/slow/count=40: 0.0010× over plain", ">slow (f64)<", ">tuned<", "class=\"squeezed\""}) {
    EXPECT_TRUE(contains(svg, part));
  }
  EXPECT_FALSE(contains(svg, "sum/tuned/count=20"));
  EXPECT_EQ(occurrences(svg, "class=\"one\""), 2U);  // the line, and its sample in the legend
}

TEST(Charts, EachSweepThatKeepsABaselineHasItsSpeedups) {
  Results many = results_of({});
  for (const std::string kind : {"a", "b", "c", "d", "e", "f", "g"}) {
    for (CaseResult& result : swept_ladder().cases) {
      result.id += "/kind=" + kind;
      result.params["kind"] = kind;
      many.cases.push_back(std::move(result));
    }
  }
  EXPECT_EQ(speedup_files(many).size(), 7U);

  Results results = swept_ladder();
  for (CaseResult& result : std::span(results.cases).last(3)) result.baseline = "tuned";
  const std::vector<std::string> files = speedup_files(results);
  ASSERT_EQ(files.size(), 1U);
  EXPECT_FALSE(contains(files[0], "count=40: "));

  for (CaseResult& result : results.cases) result.baseline.clear();
  EXPECT_TRUE(speedup_files(results).empty());
}

TEST(Charts, TheRooflineHasTheMeasuredCeilingsAndEachTimedCase) {
  const Series series = series_of(small_ladder());
  const std::string svg = svg_file(roofline_chart(Report({&series, 1})));
  EXPECT_TRUE(contains(svg, "FP32 20.0 T FLOP/s, copy 1.00 TB/s"));
  EXPECT_TRUE(contains(svg, "sum/tuned/count=1000: 1.00 G FLOP/s at 0.002 FLOP/byte"));
  EXPECT_FALSE(contains(svg, "sloppy"));
}

TEST(Charts, TheRooflineShowsEachElementTypeAndLabelsEveryPoint) {
  Results results = results_of({});
  results.context.gpu_ceilings.unit_flops_per_s = {{"tensor16", 8e14}, {"tensor8", 1.6e15}};
  for (const std::string type : {"float32", "bfloat16"}) {
    for (const std::string name : {"a_", "b_", "c_", "d_"}) {
      CaseResult& result = results.cases.emplace_back(timed_case(name + type, {2e-3}));
      result.params["dtype"] = type;
      if (type == "bfloat16") result.work.unit_flops = {{"tensor16", 2e6}};
    }
  }
  const Series series = series_of(results);
  const std::string svg = svg_file(roofline_chart(Report({&series, 1})));
  for (const CaseResult& result : results.cases)
    EXPECT_TRUE(contains(svg, ">" + result.variant + "<"));
  EXPECT_TRUE(contains(svg, "16-bit tensor 800 T FLOP/s"));
  EXPECT_FALSE(contains(svg, "8-bit"));
}

TEST(Charts, FileNamesStayInTheirFolderAndApart) {
  Results results = results_of({timed_case("a", {1}), timed_case("b", {1})});
  results.cases[0].problem = "../x";
  results.cases[1].problem = "..|x";
  const Series series = series_of(results);
  std::vector<std::string> names;
  for (const ChartFile& file : chart_files(Report({&series, 1}))) names.push_back(file.name);
  EXPECT_EQ(names,
            (std::vector<std::string>{"roofline.svg", "ladder----x.svg", "ladder----x.2.svg"}));
}

}  // namespace
}  // namespace assay::testing
