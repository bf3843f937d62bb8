// Merging repeats and shards, and reading Google Benchmark's files.
#include "base/files.hpp"
#include "results/gbench_file.hpp"
#include "results/results_file.hpp"
#include "results/stats.hpp"
#include "tests/results/made_up.hpp"

namespace assay::testing {
namespace {

Results shard_of(int shard, int shards) {
  Results results = results_of({timed_case("plain", {1}, shard)});
  results.context.shard = shard;
  results.context.shards = shards;
  return results;
}

std::vector<CaseResult> gbench_cases(const std::string& rows) {
  return results_from_gbench(R"({"context": {}, "benchmarks": [)" + rows + "]}", "g.json")
      .value_or(Results{})
      .cases;
}

TEST(Repeats, KeepEachMedianAndPoolTheSamples) {
  const Series series = merged_series("d", {results_of({timed_case("plain", {1, 2, 3})}),
                                            results_of({timed_case("plain", {4, 5, 6})})});
  ASSERT_EQ(series.results.cases.size(), 1U);
  EXPECT_EQ(series.medians_s[0], (std::vector{2.0, 5.0}));
  EXPECT_EQ(series.results.cases[0].time_s, 3.5);
}

TEST(Repeats, OneFailureFailsTheCaseButOneSkipDoesNot) {
  const Results passed = results_of({timed_case("plain", {1})});
  const Series failed =
      merged_series("d", {passed, results_of({case_with("plain", Status::kCrashed)}), passed});
  EXPECT_EQ(failed.results.cases[0].verdict.status, Status::kCrashed);
  EXPECT_TRUE(failed.medians_s[0].empty());
  const Series skipped =
      merged_series("d", {results_of({case_with("plain", Status::kSkipped)}), passed});
  EXPECT_EQ(skipped.medians_s[0], std::vector{1.0});
}

TEST(Repeats, OneIncompleteFileMakesTheSeriesIncomplete) {
  Results cut_short = small_ladder();
  cut_short.context.complete = false;
  EXPECT_FALSE(merged_series("d", {small_ladder(), cut_short}).results.context.complete);
}

TEST(Repeats, FilesOfDifferentRunsAreRefused) {
  const auto refusal = [](const Results& other) {
    return error_from([&] { merged_series("d", {small_ladder(), other}); });
  };
  Results other = small_ladder();
  other.cases[0].cache_mode = "warm";
  EXPECT_TRUE(contains(refusal(other), "the cache mode (cold, warm)"));
  other.context.device = "Other";
  EXPECT_TRUE(contains(refusal(other), "one on 'Card', one on 'Other'"));
  EXPECT_TRUE(contains(refusal(shard_of(0, 2)), "one in 2"));
}

TEST(Repeats, OfDifferentSourcesAreFlagged) {
  std::vector parts(2, small_ladder());
  for (Results& part : parts) part.context.sources = {{"k.cu", "abc"}};
  EXPECT_TRUE(merged_series("d", parts).results.context.warnings.empty());
  parts[1].context.sources[0].dirty = true;
  EXPECT_EQ(
      merged_series("d", parts).results.context.warnings.at(0),
      "the files come from different sources: commit abc; commit abc with uncommitted changes");
}

TEST(Shards, OfDifferentBuildsAreFlagged) {
  std::vector parts{shard_of(0, 2), shard_of(1, 2)};
  for (Results& part : parts) part.context.details["build"] = "a";
  EXPECT_TRUE(merged_series("d", parts).results.context.warnings.empty());
  parts[1].context.details["build"] = "b";
  EXPECT_TRUE(
      contains(merged_series("d", parts).results.context.warnings.at(0), "different builds"));
}

TEST(Shards, AFolderNamesThoseThatAreMissing) {
  const TempDir folder;
  write_results(folder / "results-1-of-5-1.json", shard_of(1, 5));
  write_results(folder / "results-1-of-5-2.json", shard_of(1, 5));
  write_results(folder / "results-2-of-5.json", shard_of(2, 5));
  write_file(folder / "notes.json", "not results");
  const Series series = read_series(folder.path());
  EXPECT_EQ(series.missing_shards,
            (std::vector<std::string>{"shard 0 of 5", "shards 3 to 4 of 5"}));
  ASSERT_EQ(series.results.cases.size(), 2U);
  EXPECT_EQ(series.medians_s[0].size(), 2U);

  const Series one = read_series(folder / "results-2-of-5.json");
  EXPECT_TRUE(one.missing_shards.empty());
  EXPECT_EQ(one.results.context.warnings, std::vector<std::string>{"this is only shard 2 of 5"});
  EXPECT_TRUE(merged_series("d", {shard_of(1, 2), shard_of(0, 2)}).missing_shards.empty());
}

TEST(GbenchFile, RepetitionsInAnyUnitBecomeSamples) {
  const auto cases = gbench_cases(R"(
      {"name": "BM_a/8", "real_time": 1000000, "time_unit": "ns", "rate": NaN},
      {"name": "NaN \"NaN\"", "real_time": 4, "time_unit": "s", "rate": -Infinity},
      {"name": "BM_a/8", "real_time": 2000, "time_unit": "us"},
      {"name": "BM_a/8", "real_time": 3, "time_unit": "ms"},
      {"name": "BM_a/8_mean", "aggregate_name": "mean", "real_time": 99},
      {"name": "BM_a/8_cv", "run_name": "BM_a/8", "aggregate_name": "cv", "real_time": NaN},
      {"name": "BM_a_BigO", "run_name": "BM_a", "aggregate_name": "BigO"})");
  ASSERT_EQ(cases.size(), 2U);
  EXPECT_EQ(cases[0].samples_s, (std::vector{1e-3, 2e-3, 3e-3}));
  EXPECT_EQ(cases[1].id, "NaN \"NaN\"");
  EXPECT_EQ(cases[1].time_s, 4);
}

TEST(GbenchFile, AggregatesAloneGiveTheMedianAndNormalQuartiles) {
  const auto cases = gbench_cases(R"(
      {"name": "a_mean", "aggregate_name": "mean", "real_time": 11, "time_unit": "s"},
      {"name": "a_median", "aggregate_name": "median", "real_time": 10, "time_unit": "s"},
      {"name": "a_stddev", "aggregate_name": "stddev", "real_time": 1, "time_unit": "s"})");
  EXPECT_EQ(cases.at(0).time_s, 10);
  EXPECT_NEAR(interquartile_range(cases[0].samples_s).high, 10.6745, 1e-4);
}

TEST(GbenchFile, FailedRowsHaveNoTime) {
  const auto cases = gbench_cases(R"(
      {"name": "a", "real_time": 5},
      {"name": "a", "real_time": 0, "error_occurred": true, "error_message": "boom"},
      {"name": "b", "real_time": NaN},
      {"name": "c", "real_time": 0, "skipped": true, "skip_message": "no card"})");
  ASSERT_EQ(cases.size(), 3U);
  EXPECT_EQ(cases[0].verdict.reason, "boom");
  EXPECT_EQ(cases[1].verdict.status, Status::kUnjudged);
  EXPECT_EQ(cases[2].verdict.status, Status::kSkipped);
  for (const CaseResult& result : cases) EXPECT_FALSE(result.timed());
}

TEST(GbenchFile, NamesakesStayApartInTheOrderOfTheirRegistration) {
  const auto cases = gbench_cases(R"(
      {"name": "a", "family_index": 4, "per_family_instance_index": 1, "real_time": 3e9},
      {"name": "a", "family_index": 2, "per_family_instance_index": 0, "real_time": 1e9},
      {"name": "a", "family_index": 4, "per_family_instance_index": 0, "real_time": 2e9},
      {"name": "a", "family_index": 2, "per_family_instance_index": 0, "real_time": 1e9},
      {"name": "a #2", "family_index": 5, "per_family_instance_index": 0, "real_time": 4e9},
      {"name": "old", "repetition_index": 0, "real_time": 5e9},
      {"name": "old", "repetition_index": 1, "real_time": 5e9},
      {"name": "old_mean", "aggregate_name": "mean", "real_time": 5e9},
      {"name": "old", "repetition_index": 0, "real_time": 6e9})");
  std::map<std::string, std::vector<double>> samples;
  for (const CaseResult& result : cases) samples[result.id] = result.samples_s;
  EXPECT_EQ(samples, (decltype(samples){{"a", {1, 1}},
                                        {"a #3", {2}},
                                        {"a #4", {3}},
                                        {"a #2", {4}},
                                        {"old", {5, 5}},
                                        {"old #2", {6}}}));
}

TEST(GbenchFile, ACounterMayHaveAnyName) {
  for (const std::string name :
       {"skipped", "error_occurred", "aggregate_name", "name", "run_name", "real_time", "time_unit",
        "family_index", "repetition_index", "states", "runs", "format", R"(a \"b\": {)"}) {
    for (const char* value : {"3.0e+00", "-1.0e+00", "NaN"}) {
      const auto cases = gbench_cases(R"({"name": "a", "real_time": 5, "time_unit": "s", ")" +
                                      name + "\": " + value + "}");
      EXPECT_EQ(cases.at(0).id, "a") << name;
      EXPECT_EQ(cases[0].samples_s, std::vector{5.0}) << name;
    }
  }
}

TEST(GbenchFile, AnUnknownUnitIsRefusedAndOurOwnFormatLeftAlone) {
  EXPECT_TRUE(contains(
      error_from([] { gbench_cases(R"({"name": "a", "real_time": 1, "time_unit": "h"})"); }),
      "g.json: benchmarks[0]: \"time_unit\""));
  EXPECT_FALSE(
      results_from_gbench(R"({"format": 1, "context": {"label": "benchmarks"}})", "r.json"));
}

}  // namespace
}  // namespace assay::testing
