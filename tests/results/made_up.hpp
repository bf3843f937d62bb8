// Results with round numbers, so that what follows from them can be worked out by hand.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "results/series.hpp"
#include "results/stats.hpp"
#include "tests/support/support.hpp"

namespace assay::testing {

// Everything that some format could mistake for its own syntax.
constexpr const char* kHostile = R"x(=1+1 <script>alert("x")</script> a|b 50%_x {{body}} $&\#)x";

// A case of "sum" that passed. The samples are sorted, and odd in number.
inline CaseResult timed_case(const std::string& variant, const std::vector<double>& samples_s,
                             std::int64_t count = 1000) {
  const auto items = static_cast<double>(count);
  return {.id = "sum/" + variant + "/count=" + std::to_string(count),
          .problem = "sum",
          .variant = variant,
          .params = {{"count", count}},
          .verdict = {.bound_used = 0.25, .max_abs_error = 1e-6},
          .compared = true,
          .idea = "the idea of " + variant,
          .accuracy = "f32",
          .baseline = "plain",
          .seed = 1,
          .samples_s = samples_s,
          .time_s = samples_s.at(samples_s.size() / 2),
          .cache_mode = "cold",
          .work = {.items = {{"items", items}},
                   .bytes = 1e6 * items,
                   .fp32_instructions = 1e6,
                   .flops = 2e6},
          .working_set_bytes = 1e6 * items};
}

// It still holds a time, 777 ms, which nothing may show.
inline CaseResult tuned_case(const VariantId& variant) {
  CaseResult result = timed_case(variant.shown(), {1});
  result.tuning = variant.tuning;
  return result;
}

inline CaseResult case_with(const std::string& variant, Status status) {
  CaseResult result = timed_case(variant, {0.777});
  result.verdict.status = status;
  result.verdict.reason = "the reason of " + variant;
  return result;
}

// One sample, of which the GPU spent `busy_s` in 64 launches of one kernel.
inline CaseResult traced_case(const std::string& variant, double time_s, double busy_s) {
  CaseResult result = timed_case(variant, {time_s});
  result.busy_s = busy_s;
  result.launches = 64;
  result.kernels = {{"step", 64, busy_s, "16x16x1", "32x8x1", 24, 2000}};
  return result;
}

// On a card that copies 1 TB/s, so that the limit of 1000 items is 1 ms.
inline Results results_of(std::vector<CaseResult> cases) {
  return {{.device = "Card", .gpu_ceilings = {1e12, 1e13, 1e12, 3e-6, 5e7}}, std::move(cases)};
}

// plain takes 4 ms, tuned 2 ms, and sloppy is wrong.
inline Results small_ladder() {
  return results_of({timed_case("plain", {3e-3, 4e-3, 5e-3}),
                     timed_case("tuned", {1.6e-3, 2e-3, 2.5e-3}),
                     case_with("sloppy", Status::kWrong)});
}

// The same, with kHostile wherever a user's text can go.
inline Results hostile_ladder() {
  Results results = small_ladder();
  Context& context = results.context;
  context.device = context.label = context.command = context.commit = kHostile;
  context.warnings = {kHostile};
  context.details[kHostile] = kHostile;
  context.no_kernel_time_reason = kHostile;
  context.sources = {{kHostile, kHostile}, {kHostile}};
  results.cases[0].busy_s = 1e-3;
  results.cases[0].kernels = {{kHostile, 1, 1e-3, kHostile, kHostile}};
  for (CaseResult& result : results.cases) {
    result.problem = result.idea = result.accuracy = result.plain_tolerance = kHostile;
    result.work.items[0].unit = kHostile;
    result.counters = Counters{.top_stall = kHostile, .limiter = kHostile, .cache_note = kHostile};
  }
  results.cases[1].variant = results.cases[1].id = kHostile;
  results.cases[2].verdict.reason = std::string(kHostile) + "\n\x1b[2J\xff";
  return results;
}

inline Series series_of(Results results) { return merged_series("made-up", {std::move(results)}); }

// One process for each of the cases, which have one id.
inline Series repeats_of(const std::vector<CaseResult>& cases) {
  std::vector<Results> parts;
  parts.reserve(cases.size());
  for (const CaseResult& result : cases) parts.push_back(results_of({result}));
  return merged_series("runs", std::move(parts));
}

// One process for each median.
inline Series runs_of(const std::vector<double>& medians_s) {
  std::vector<CaseResult> cases;
  cases.reserve(medians_s.size());
  for (const double time_s : medians_s) cases.push_back(timed_case("plain", {time_s}));
  return repeats_of(cases);
}

// One side of `assay ab`, with its samples in the order in which they were taken.
inline Results paired_side(const std::vector<double>& samples_s, const std::string& pairing = "p") {
  Results results = results_of({timed_case("plain", samples_s)});
  results.cases[0].time_s = median(samples_s);
  results.context.details["pairing"] = pairing;
  return results;
}

inline std::size_t occurrences(std::string_view text, std::string_view part) {
  std::size_t count = 0;
  for (auto at = text.find(part); at != std::string_view::npos; at = text.find(part, at + 1))
    ++count;
  return count;
}

}  // namespace assay::testing
