// The rule behind each verdict, and how a comparison is written.
#include <cmath>

#include "reports/compare/writers.hpp"
#include "tests/results/made_up.hpp"

namespace assay::testing {
namespace {

Series only(const CaseResult& result) { return series_of(results_of({result})); }

// The verdicts, then whether the gate passes.
std::string outcome(const Series& before, const Series& after, const CompareOptions& options = {}) {
  const Comparison comparison = compare_series(before, after, options);
  std::string text;
  for (const ComparedCase& one : comparison.cases)
    text += std::string(change_name(one.change)) + " ";
  return text + (comparison.passes() ? "passes" : "fails");
}

TEST(Compare, WithTwoProcessesEveryMedianMustBeBeyondEveryOtherByTheirUnseenNoise) {
  const Series before = runs_of({99, 101});
  EXPECT_EQ(outcome(before, runs_of({121.3, 125, 126})), "slower fails");
  EXPECT_EQ(outcome(before, runs_of({121.1, 125, 126})), "inconclusive passes");
  EXPECT_EQ(outcome(before, runs_of({90, 102.9, 200})), "same passes");
  EXPECT_EQ(outcome(before, runs_of({80, 81, 82.4})), "faster passes");
  EXPECT_EQ(outcome(before, runs_of({80, 81, 82.6})), "inconclusive passes");
  EXPECT_EQ(outcome(before, runs_of({121.3, 125, 126}), {.threshold = 0.3}), "same passes");
  EXPECT_EQ(outcome(before, before, {.threshold = 0}), "same passes");
}

Series on_cpu(double time_s, int threads = 2, const std::string& cpu = "Chip") {
  Results results = results_of({timed_case("plain", {time_s})});
  results.cases[0].on_gpu = false;
  results.context.cpu_threads = threads;
  results.context.cpu = cpu;
  return series_of(results);
}

TEST(Compare, OneProcessOnTheHostMustBeSlowerByTheMargin) {
  EXPECT_EQ(outcome(on_cpu(1), on_cpu(1.59)), "inconclusive passes");
  EXPECT_EQ(outcome(on_cpu(1), on_cpu(1.61)), "slower fails");
  Series disturbed = on_cpu(2);
  disturbed.results.cases[0].samples_s = {1.2, 2, 2, 2, 2};
  EXPECT_EQ(outcome(on_cpu(1), disturbed), "inconclusive passes");
  EXPECT_EQ(outcome(on_cpu(1), on_cpu(1.11), {.threshold = 0.1}), "slower fails");
}

TEST(Compare, CpuCasesOnOtherThreadsOrAnotherCpuAreIncomparable) {
  const Series one = on_cpu(2, 1);
  const Series two = on_cpu(1, 2);
  EXPECT_TRUE(contains(comparison_text(compare_series(one, two, {}), {}),
                       "they differ in the number of CPU threads (1, 2)"));
  EXPECT_EQ(outcome(one, two), "incomparable fails");
  EXPECT_EQ(outcome(on_cpu(2, 2, "Other"), two), "incomparable fails");
  EXPECT_EQ(outcome(one, two, {.across_devices = true}), "faster passes");
  EXPECT_TRUE(contains(comparison_text(compare_series(one, two, {.across_devices = true}), {}),
                       "the CPU threads differ: 1, then 2"));
}

TEST(Compare, AnotherReferenceOrAWiderBoundIsIncomparableEvenWhereOldFailed) {
  const auto judged_by = [](OutputSums sums, Status status, const char* input = "a") {
    CaseResult result = case_with("plain", status);
    result.reference = {input, {{"y", sums}}};
    return only(result);
  };
  const OutputSums sums{.positive = 100, .negative = 50, .bounds = 1e-3, .elements = 99};
  const auto against = [&](Status status, const OutputSums& changed, const char* input = "a") {
    return outcome(judged_by(sums, status), judged_by(changed, Status::kPass, input));
  };
  for (const Status status : {Status::kPass, Status::kWrong}) {
    EXPECT_EQ(against(status, {100.00001, 50, 1e-3, 99}), "incomparable fails");
    EXPECT_EQ(against(status, {100, 50, 1.1e-3, 99}), "incomparable fails");
    EXPECT_EQ(against(status, {100, 50, 1e-3, 99, 1}), "incomparable fails");
  }
  EXPECT_EQ(against(Status::kPass, {100.0000001, 50, 0.5e-3, 99}), "same passes");
  EXPECT_EQ(against(Status::kPass, {70, 60, 2e-3, 99}, "b"), "same passes");
  EXPECT_EQ(against(Status::kWrong, sums, "b"), "incomparable fails");
  EXPECT_EQ(against(Status::kWrong, sums), "fixed passes");
}

TEST(Compare, ALooserPlainToleranceOrClassIsIncomparableInFilesWithoutSums) {
  const auto with = [](const char* tolerance, Status status = Status::kPass,
                       const char* accuracy = "f32") {
    CaseResult result = case_with("plain", status);
    result.plain_tolerance = tolerance;
    result.accuracy = accuracy;
    return only(result);
  };
  const Series wrong = with("rtol 0.001, atol 1e-05", Status::kWrong);
  EXPECT_EQ(outcome(wrong, with("rtol 0.01, atol 0")), "incomparable fails");
  EXPECT_EQ(outcome(wrong, with("rtol 0, atol 0.001")), "incomparable fails");
  EXPECT_EQ(outcome(wrong, with("rtol 0.0001, atol 1e-05")), "fixed passes");
  EXPECT_EQ(outcome(with(""), with("rtol 0.01, atol 0")), "incomparable fails");
  EXPECT_EQ(outcome(with("", Status::kWrong), with("", Status::kPass, "tf32")),
            "incomparable fails");
}

TEST(Compare, WithThreeTheMedianRatioNeedsTheThresholdAndItsBoundHalfOfIt) {
  const Series before = runs_of({100, 100, 100});
  EXPECT_EQ(outcome(before, runs_of({101.6, 103.1, 104})), "slower fails");
  EXPECT_EQ(outcome(before, runs_of({101.4, 103.1, 104})), "inconclusive passes");
  EXPECT_EQ(outcome(before, runs_of({102.8, 102.9, 200})), "same passes");
  EXPECT_EQ(outcome(before, runs_of({96, 96.9, 98.4})), "faster passes");
  EXPECT_EQ(outcome(before, runs_of({96, 96.9, 98.6})), "inconclusive passes");
  EXPECT_EQ(outcome(before, before, {.threshold = 0}), "same passes");
  const Series after = runs_of({102, 105, 107});
  EXPECT_TRUE(contains(comparison_text(compare_series(before, after, {}), {}),
                       "+5.0%  +2.0% and +7.0%  3, 3"));
}

TEST(Compare, OneNoisyProcessInSixCannotHideADoubling) {
  EXPECT_EQ(
      outcome(runs_of({100, 101, 99, 100, 102, 250}), runs_of({200, 201, 199, 200, 202, 198})),
      "slower fails");
}

TEST(Compare, TimesOfZeroOrInfinityHaveAVerdictAndNoRatio) {
  const Series zero = runs_of({0, 0, 0});
  const Series one = runs_of({1, 1, 1});
  const Series endless = runs_of({INFINITY});
  EXPECT_EQ(outcome(zero, zero), "same passes");
  EXPECT_EQ(outcome(zero, one), "slower fails");
  EXPECT_EQ(outcome(one, zero), "faster passes");
  EXPECT_EQ(outcome(runs_of({0}), runs_of({0})), "same passes");
  EXPECT_FALSE(compare_series(zero, one, {}).cases.at(0).relative);
  EXPECT_FALSE(compare_series(one, endless, {}).cases.at(0).relative);
}

// They drift by a tenth, which only their pairing can see through.
Results drifting(int count, double ratio, const std::string& pairing = "p") {
  std::vector<double> samples_s(count);
  for (int i = 0; i < count; ++i) samples_s[i] = ratio * 50e-6 * (1 + 0.1 * i / count);
  return paired_side(samples_s, pairing);
}

TEST(Compare, SamplesPairUpWhereBothSidesNameOnePairing) {
  const Series before = series_of(drifting(10, 1));
  const Series after = series_of(drifting(10, 1.006));
  EXPECT_EQ(outcome(before, after), "slower fails");
  EXPECT_EQ(outcome(before, series_of(drifting(10, 0.994))), "faster passes");
  EXPECT_EQ(outcome(before, series_of(drifting(10, 1.004))), "same passes");
  EXPECT_EQ(outcome(before, after, {.threshold = 0.01}), "same passes");
  EXPECT_EQ(outcome(before, series_of(drifting(10, 1.02, "other"))), "same passes");
  EXPECT_EQ(outcome(series_of(drifting(10, 1, "")), series_of(drifting(10, 1.02, ""))),
            "same passes");
  const std::string text = comparison_text(compare_series(before, after, {}), {});
  EXPECT_TRUE(contains(text, "threshold: 0.5%, on pairs of samples"));
  EXPECT_FALSE(contains(text, "noise is unknown"));
}

TEST(Compare, RepeatsPairUpOnlyIfEachOfThemDoes) {
  const auto twice = [](double ratio, const std::string& second) {
    return merged_series("d", {drifting(5, ratio, "a"), drifting(5, ratio, second)});
  };
  EXPECT_EQ(outcome(twice(1, "b"), twice(1.01, "b")), "slower fails");
  EXPECT_EQ(outcome(twice(1, "b"), twice(1.01, "c")), "same passes");
  EXPECT_EQ(outcome(twice(1, ""), twice(1.01, "")), "same passes");
}

TEST(Compare, FewPairsShowOnlyALargeChangeAndUnequalCountsAreNoPairs) {
  const Series before = series_of(drifting(9, 1));
  const Series slightly = series_of(drifting(9, 1.02));
  EXPECT_EQ(outcome(before, series_of(drifting(9, 1.04))), "slower fails");
  EXPECT_EQ(outcome(before, slightly), "inconclusive passes");
  EXPECT_TRUE(contains(compare_series(before, slightly, {}).cases.at(0).reason, "--samples 10"));
  const Series longer = series_of(drifting(20, 1.02));
  EXPECT_EQ(outcome(before, longer), "same passes");
  EXPECT_EQ(compare_series(before, longer, {}).cases.at(0).reason,
            "9 and 20 samples do not pair up, so medians were compared at 3%");
}

TEST(Compare, ATickOfTheClockIsNoChangeBetweenPairs) {
  const auto steady = [](double time_s) { return series_of(paired_side(std::vector(50, time_s))); };
  EXPECT_EQ(outcome(steady(3.68e-6), steady(3.712e-6)), "inconclusive passes");
  EXPECT_EQ(outcome(steady(3.68e-6), steady(3.84e-6)), "slower fails");
}

TEST(Compare, AGapUnderAMicrosecondProvesNothing) {
  EXPECT_EQ(outcome(runs_of({5e-6, 5e-6}), runs_of({5.9e-6, 5.9e-6})), "inconclusive passes");
  EXPECT_EQ(outcome(runs_of({5e-6, 5e-6}), runs_of({6.1e-6, 6.1e-6})), "slower fails");
  EXPECT_EQ(outcome(runs_of({5e-6, 5e-6, 5e-6}), runs_of({5.9e-6, 5.9e-6, 5.9e-6})),
            "inconclusive passes");
}

TEST(Compare, WithOneMedianASideTheQuartilesMustBeApartToo) {
  const Series before = only(timed_case("plain", {90, 100, 140}));  // the upper quartile is 120
  const Series apart = only(timed_case("plain", {112, 130, 140}));
  EXPECT_EQ(outcome(before, apart), "slower fails");
  EXPECT_EQ(outcome(before, only(timed_case("plain", {108, 130, 140}))), "inconclusive passes");
  EXPECT_TRUE(contains(comparison_text(compare_series(before, apart, {}), {}),
                       "run-to-run noise is unknown"));
  const Series repeated = runs_of({1, 1});
  EXPECT_FALSE(contains(comparison_text(compare_series(repeated, repeated, {}), {}), "noise"));
}

TEST(Compare, StatusesComeBeforeTimes) {
  const Series passed = runs_of({1});
  for (const Status status :
       {Status::kWrong, Status::kCrashed, Status::kTimeout, Status::kUnjudged}) {
    const Series failed = only(case_with("plain", status));
    EXPECT_EQ(outcome(passed, failed), "broken fails");
    EXPECT_EQ(outcome(failed, failed), "broken fails");
    EXPECT_EQ(outcome(failed, passed), "fixed passes");
  }
  EXPECT_EQ(outcome(passed, only(case_with("plain", Status::kSkipped))), "missing fails");
  EXPECT_EQ(outcome(passed, only(timed_case("other", {1}))), "missing new fails");
  EXPECT_EQ(
      outcome(passed, series_of(results_of({timed_case("plain", {1}), timed_case("other", {1})}))),
      "new same passes");
}

TEST(Compare, OtherParametersInputCacheModeOrClassAreIncomparable) {
  std::vector changed(4, timed_case("plain", {1}));
  changed[0].params["steps"] = std::int64_t{2};
  changed[1].input_digest = "abc";
  changed[2].cache_mode = "warm";
  changed[3].accuracy = "tf32";
  for (const CaseResult& result : changed)
    EXPECT_EQ(outcome(runs_of({1}), only(result)), "incomparable fails");
  CaseResult as_real = timed_case("plain", {1});
  as_real.params["count"] = 1000.0;
  EXPECT_EQ(outcome(runs_of({1}), only(as_real)), "same passes");
}

TEST(Compare, IntIsTheClassThatOlderFilesCallF32AndAnUnstatedOneIsAny) {
  CaseResult result = timed_case("plain", {1});
  for (const char* accuracy : {"int", ""}) {
    result.accuracy = accuracy;
    EXPECT_EQ(outcome(runs_of({1}), only(result)), "same passes");
  }
}

TEST(Compare, AnIncompleteNewFailsAndAnIncompleteOldIsNoted) {
  Series cut_short = runs_of({1});
  cut_short.results.context.complete = false;
  const Series whole = runs_of({1});
  EXPECT_TRUE(contains(comparison_text(compare_series(whole, cut_short, {}), {}),
                       "Failed: NEW is incomplete, 1 same"));
  EXPECT_EQ(outcome(cut_short, whole), "same passes");
  EXPECT_TRUE(
      contains(comparison_text(compare_series(cut_short, whole, {}), {}), "OLD: incomplete"));
}

TEST(Compare, ACaseThatOldNeverReachedOrASideOfTwoCommitsFails) {
  const Results first = results_of({timed_case("plain", {1})});
  Results second = first;
  const Series both = series_of(results_of({timed_case("plain", {1}), timed_case("tuned", {9})}));
  second.context.complete = false;
  second.context.pending = {both.results.cases[1].id};
  EXPECT_EQ(outcome(merged_series("d", {first, second}), both), "incomparable same fails");
  second = first;
  second.context.commit = "later";
  const Series mixed = merged_series("d", {first, second});
  EXPECT_TRUE(contains(comparison_text(compare_series(series_of(first), mixed, {}), {}),
                       "Failed: a side mixes commits, 1 same"));
}

TEST(Compare, EveryFormatNotesASeedAGateAndAnErrorThatGrew) {
  const Series before = runs_of({2});
  CaseResult changed = timed_case("plain", {1});
  changed.verdict.max_abs_error = 9e-6;
  const Series similar = only(changed);
  changed.verdict.max_abs_error = 1.2e-3;
  changed.seed = 7;
  changed.gated = false;
  const Series after = only(changed);
  EXPECT_EQ(outcome(before, after), "faster passes");
  for (const std::string& format : comparison_formats()) {
    const std::string text = render_comparison(compare_series(before, after, {}), format, {});
    const std::string plain = render_comparison(compare_series(before, similar, {}), format, {});
    for (const char* note :
         {"the error grew from 1e-06 to 0.0012", "another seed: 1, then 7", "gated, then ungated"})
      EXPECT_TRUE(contains(text, note)) << format;
    for (const char* note : {"error grew", "another seed", "ungated"})
      EXPECT_FALSE(contains(plain, note)) << format;
  }
  EXPECT_TRUE(contains(comparison_text(compare_series(before, after, {}), {}),
                       "Passed: 1 faster; the error grew tenfold or more in 1 case"));
  EXPECT_TRUE(
      contains(error_from([&] { render_comparison(compare_series(before, after, {}), "pdf", {}); }),
               "text, md, html, json, not 'pdf'"));
}

TEST(Compare, ComparingNothingFails) {
  const Series skipped = only(case_with("plain", Status::kSkipped));
  EXPECT_EQ(outcome(skipped, skipped), "fails");
  EXPECT_EQ(outcome(series_of(results_of({})), runs_of({1})), "new fails");
}

TEST(Compare, SelectorsTakeTunedVariantsAndMustMatch) {
  const Series both =
      series_of(results_of({tuned_case({"warp", "B=1"}), tuned_case({"warp", "B=2"}),
                            case_with("sloppy", Status::kWrong)}));
  EXPECT_EQ(outcome(both, both, {.selectors = {"s*"}}), "broken same same fails");
  EXPECT_EQ(outcome(both, both, {.selectors = {"sum/warp"}}), "same same passes");
  EXPECT_EQ(outcome(both, both, {.selectors = {"*/warp[B=2]"}}), "same passes");
  EXPECT_TRUE(contains(error_from([&] { outcome(both, both, {.selectors = {"sum/slopy"}}); }),
                       "Did you mean 'sum/sloppy'?"));
}

TEST(Compare, AThresholdIsAPercentageOrAFraction) {
  EXPECT_EQ(parse_threshold("2.5%"), 0.025);
  EXPECT_EQ(parse_threshold("0.05"), 0.05);
  for (const char* bad : {"3", "-1%", "%", "nan%", "3,5%", "inf"})
    EXPECT_THROW(parse_threshold(bad), InputError) << bad;
}

TEST(Compare, EveryFormatGivesTheVerdictsAndNoTimeForABrokenCase) {
  Results changed = small_ladder();
  changed.cases[0] = timed_case("plain", {6e-3});
  changed.cases[0].plain_tolerance = "rtol 0.001";
  Results first = small_ladder();
  first.cases[0].plain_tolerance = "rtol 0.001";
  const Series before = series_of(first);
  const Series after = series_of(changed);
  const Comparison comparison = compare_series(before, after, {});
  for (const std::string& text : {comparison_text(comparison, {}), comparison_markdown(comparison),
                                  comparison_html(comparison)}) {
    for (const char* part :
         {"Failed: 1 broken, 1 slower, 1 same", "+50.0%", "plain tolerance: rtol 0.001"})
      EXPECT_TRUE(contains(text, part));
    EXPECT_FALSE(contains(text, "777 ms"));
  }
  const std::string json = comparison_json(comparison);
  for (const char* part : {R"("passed": false)", R"("verdict": "slower")", R"("change": 0.5,)",
                           R"("new_time_s": null)"})
    EXPECT_TRUE(contains(json, part));
}

TEST(Compare, HostileTextStaysText) {
  const Series hostile = series_of(hostile_ladder());
  const Comparison comparison = compare_series(hostile, hostile, {});
  EXPECT_FALSE(contains(comparison_html(comparison), "<script>alert"));
  EXPECT_FALSE(contains(comparison_markdown(comparison), "a|b"));
  EXPECT_FALSE(contains(comparison_text(comparison, {}), "\x1b"));
}

}  // namespace
}  // namespace assay::testing
