// The decoy has another answer, or the problem is said to have none such.
#include "validate/decoy.hpp"

#include <algorithm>
#include <numeric>

#include "tests/support/support.hpp"

namespace assay::testing {
namespace {

enum class Reduction : std::uint8_t { kSum, kMax };

Problem reducing(DType type, Reduction how, decltype(Problem::generate) generate = nullptr) {
  const auto solve = [how](const Workload& workload, Expected& expected) {
    const Array wide = workload.inputs.at("x").converted(DType::kFloat64);
    const auto x = wide.as<double>();
    expected.value("y")[0] =
        how == Reduction::kSum ? std::accumulate(x.begin(), x.end(), 0.0) : std::ranges::max(x);
    expected.bound("y")[0] = 0.01;
  };
  return {.name = "reducing",
          .arrays = {{"x", Role::kIn, type, {4096}}, {"y", Role::kOut, DType::kFloat32}},
          .solve = solve,
          .generate = std::move(generate)};
}

void count_up(Workload& workload, Rng& /*ignored*/) {
  for (int i = 0; i < 4096; ++i) workload.inputs.at("x").set(i, i);
}

void draw_digits(Workload& workload, Rng& rng) {
  for (int i = 0; i < 4096; ++i)
    workload.inputs.at("x").set(i, static_cast<double>(rng.next() % 10));
}

// The decoy's answer over the input's, or else why there is no decoy.
std::string decoy_of(const Problem& problem) {
  AnswerKey real(generate_workload(problem, {}), false);
  const Decoy decoy = decoy_for(real, {});
  if (!decoy.mistake.empty()) return decoy.mistake;
  const auto answer = [](AnswerKey& key) { return key.expected_for().values.at("y").get(0); };
  return std::to_string(answer(*decoy.key) / answer(real)).substr(0, 4);
}

TEST(Decoys, FloatsAreScaledWhereAnotherSeedGivesTheSameAnswer) {
  EXPECT_EQ(decoy_of(reducing(DType::kFloat32, Reduction::kSum, count_up)), "0.75");
  EXPECT_EQ(decoy_of(reducing(DType::kFloat32, Reduction::kMax, draw_digits)), "0.75");
}

TEST(Decoys, IntegersAreScaledOnlyIfTheyWereDrawn) {
  EXPECT_TRUE(contains(decoy_of(reducing(DType::kInt32, Reduction::kSum, count_up)),
                       "the same under every seed"));
  EXPECT_EQ(decoy_of(reducing(DType::kInt32, Reduction::kMax, draw_digits)), "0.66");  // 6 of 9
  EXPECT_TRUE(contains(decoy_of(reducing(DType::kBool, Reduction::kMax)),
                       "a second input has the same answer"));
  EXPECT_EQ(decoy_of(reducing(DType::kInt32, Reduction::kMax)), "0.74");  // 74 of 99
}

}  // namespace
}  // namespace assay::testing
