#include "results/results_file.hpp"

#include <cmath>

#include "tests/results/made_up.hpp"

namespace assay::testing {
namespace {

std::string refusal_of(const std::string& text) {
  return error_from([&] { results_from_json(text, "r.json"); });
}

std::string file_with_case(const std::string& members) {
  return R"({"format": 1, "cases": [{"id": "p/v", "problem": "p", "variant": "v", )" + members +
         "}]}";
}

TEST(ResultsFile, KeepsWhatWasWritten) {
  Results results = small_ladder();
  results.context.shard = 2;
  results.context.shards = 3;
  results.context.complete = false;
  CaseResult& written = results.cases[0];
  written.params = {{"count", std::int64_t{1} << 53}, {"dt", 0.1}, {"kind", kHostile}};
  written.samples_s = {1.0 / 3, 2e-9};
  written.counters = Counters{.kernels = 4, .spill_bytes = 0, .limiter = "DRAM"};
  written.plain_tolerance = "rtol 1e-3";

  const std::string text = results_to_json(results);
  const Results read = results_from_json(text, "r.json");
  EXPECT_EQ(results_to_json(read), text);
  EXPECT_EQ(read.context.shard, 2);
  EXPECT_FALSE(read.context.complete);
  EXPECT_TRUE(read.cases.at(0).params == written.params);
  EXPECT_EQ(read.cases[0].samples_s, written.samples_s);
  EXPECT_EQ(read.cases[0].plain_tolerance, "rtol 1e-3");
  EXPECT_EQ(read.cases[0].counters.value_or(Counters{}).spill_bytes, 0.0);
  EXPECT_FALSE(read.cases[0].counters.value_or(Counters{}).occupancy);
}

TEST(ResultsFile, KeepsKernelTimeOnlyForACaseThatPassed) {
  Results results = small_ladder();
  results.context.no_kernel_time_reason = "no CUPTI";
  for (CaseResult& result : results.cases) {
    result.busy_s = 1e-3;
    result.launches = 3;
    result.kernels = {{result.variant + "_step", 2, 9e-4, "4x2x1", "128x1x1", 32, 1024, 1},
                      {"memset", 1, 1e-4}};
  }
  const std::string text = results_to_json(results);
  EXPECT_TRUE(contains(text, R"("busy_s":0.001,"launches":3,"kernels":[{"name":"plain_step",)"
                             R"("launches":2,"time_s":0.0009,"grid":"4x2x1","block":"128x1x1",)"
                             R"("registers":32,"shared_bytes":1024,"stream":1},)"));
  EXPECT_FALSE(contains(text, "sloppy_step"));
  const Results read = results_from_json(text, "r.json");
  EXPECT_EQ(results_to_json(read), text);
  EXPECT_EQ(read.context.no_kernel_time_reason, "no CUPTI");
  EXPECT_FALSE(read.cases.at(2).busy_s);
}

TEST(ResultsFile, StaysStrictJsonForInfiniteErrorsAndBrokenText) {
  Results results = hostile_ladder();
  results.cases[2].verdict.bound_used = INFINITY;
  EXPECT_TRUE(std::isinf(
      results_from_json(results_to_json(results), "r.json").cases[2].verdict.bound_used));
}

TEST(ResultsFile, NeitherWritesNorReadsTheTimeOfAFailedCase) {
  EXPECT_FALSE(contains(results_to_json(small_ladder()), "0.777"));
  const Results read = results_from_json(
      file_with_case(R"("status": "wrong", "time_s": 1, "samples_s": [1])"), "r.json");
  EXPECT_TRUE(read.cases.at(0).samples_s.empty());
  EXPECT_EQ(read.cases[0].time_s, 0);
}

TEST(ResultsFile, NeedsFewKeysAndIgnoresUnknownOnes) {
  const Results read = results_from_json(
      file_with_case(R"("status": "pass", "samples_s": [3, 1, 2], "later": {"a": []})"), "r.json");
  EXPECT_TRUE(read.context.complete);
  EXPECT_EQ(read.cases.at(0).time_s, 2);
  EXPECT_EQ(read.cases[0].baseline, "v");
}

TEST(ResultsFile, SamplesReadAlikeHoweverTheyAreSpaced) {
  const auto with_samples = [](const std::string& array) {
    return file_with_case(R"("status":"pass","samples_s":)" + array);
  };
  for (const char* array : {"[0.1,2e-06,3]", "[0.1, 2e-06, 3]", " [0.1,2e-06,3 ]"}) {
    EXPECT_EQ(results_from_json(with_samples(array), "r.json").cases.at(0).samples_s,
              (std::vector{0.1, 2e-6, 3.0}))
        << array;
  }
  for (const char* array : {"[1,-2]", "[1,]", "[1,inf]", "[1e999]", "[1,2", "[1,\"2\"]"}) {
    EXPECT_TRUE(contains(refusal_of(with_samples(array)), "r.json")) << array;
  }
  const std::string stray = with_samples("[1,2]") + "x";
  EXPECT_TRUE(contains(refusal_of(stray), "column " + std::to_string(stray.size())));
}

TEST(ResultsFile, RefusalsNameTheFileAndTheCause) {
  EXPECT_TRUE(contains(refusal_of(R"({"format": 2, "cases": 0})"), "r.json: it has format 2"));
  EXPECT_TRUE(contains(refusal_of(R"({"format": 1, "cases": [)"), "r.json is not valid JSON"));
  EXPECT_TRUE(contains(refusal_of(R"({"cases": []})"), "\"format\" is missing"));
  EXPECT_TRUE(contains(refusal_of(file_with_case(R"("status": "ok")")), "cases[0]: \"status\""));
  EXPECT_TRUE(
      contains(refusal_of(file_with_case(R"("status": "pass", "time_s": -1)")), "not negative"));
}

// Never regenerate this file: it stands for those that users have kept.
TEST(ResultsFile, AStoredFileOfFormat1Opens) {
  const Results read = read_results(source_path("tests/results/format1.json"));
  EXPECT_EQ(read.context.device, "NVIDIA H100 80GB HBM3");
  EXPECT_EQ(read.context.gpu_ceilings.cache_bytes, 52428800);
  ASSERT_EQ(read.cases.size(), 6U);
  EXPECT_EQ(read.cases[0].id, "particles/aos/count=33554432");
  EXPECT_EQ(read.cases[0].time_s, 0.011769663810729981);
  EXPECT_EQ(read.cases[0].samples_s.size(), 31U);
  EXPECT_EQ(read.cases[0].work.bytes, 13421772800);
  EXPECT_FALSE(read.cases[1].on_gpu);
  EXPECT_EQ(read.cases[5].verdict.status, Status::kWrong);
}

}  // namespace
}  // namespace assay::testing
