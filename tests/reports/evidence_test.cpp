// How often the gate is right, over seeded simulations. docs/ci.md gives these figures.
#include <algorithm>
#include <cmath>

#include "assay/rng.hpp"
#include "reports/compare/comparison.hpp"
#include "reports/report.hpp"
#include "tests/results/made_up.hpp"

namespace assay::testing {
namespace {

constexpr int kTrials = 2000;

std::vector<double> noisy_times(Rng& rng, int count, double time_s, double noise) {
  std::vector<double> times_s(count);
  std::ranges::generate(times_s, [&] { return time_s * std::exp(noise * rng.normal()); });
  return times_s;
}

struct Shares {
  double slower = 0;
  double faster = 0;
};

Shares shares_of(int trials, const std::function<std::pair<Series, Series>(Rng&)>& draw) {
  Rng rng(1);
  Shares shares;
  for (int trial = 0; trial < trials; ++trial) {
    const auto [before, after] = draw(rng);
    const Change change = compare_series(before, after, {}).cases.at(0).change;
    shares.slower += change == Change::kSlower ? 1.0 / trials : 0;
    shares.faster += change == Change::kFaster ? 1.0 / trials : 0;
  }
  return shares;
}

Shares of_processes(int count, double ratio, double noise) {
  return shares_of(kTrials, [&](Rng& rng) {
    return std::pair{runs_of(noisy_times(rng, count, 1e-3, noise)),
                     runs_of(noisy_times(rng, count, 1e-3 * ratio, noise))};
  });
}

// Of 100 µs, where 1% is no more than the floor between processes. Both sides share a drift of 5%,
// and `spikes` is the share of the samples that something made half as long again.
Shares of_pairs(int count, double ratio, double noise, double spikes = 0) {
  return shares_of(affordable(kTrials), [&](Rng& rng) {
    const auto side = [&](double time_s) {
      std::vector<double> samples_s = noisy_times(rng, count, time_s, noise);
      for (int i = 0; i < count; ++i)
        samples_s[i] *= (1 + 0.05 * i / count) * (rng.uniform() < spikes ? 1.5 : 1);
      return series_of(paired_side(samples_s));
    };
    return std::pair{side(100e-6), side(100e-6 * ratio)};
  });
}

TEST(SimulatedProcesses, MoreOfThemCatchASlowdownMoreOften) {
  EXPECT_NEAR(of_processes(3, 1.05, 0.01).slower, 0.94, 0.02);
  EXPECT_GT(of_processes(5, 1.05, 0.01).slower, 0.99);
  EXPECT_GT(of_processes(10, 1.05, 0.01).slower, 0.999);
  EXPECT_GT(of_processes(5, 0.95, 0.01).faster, 0.99);
}

TEST(SimulatedProcesses, MoreOfThemRaiseFewerFalseAlarms) {
  EXPECT_NEAR(of_processes(3, 1, 0.03).slower, 0.015, 0.007);
  EXPECT_NEAR(of_processes(5, 1, 0.03).slower, 0.009, 0.005);
  EXPECT_LT(of_processes(10, 1, 0.03).slower, 0.006);
}

// Hosts differ by up to 9% between processes. Each comparison has ten cases.
TEST(SimulatedProcesses, OneASideRaisesUnderOneAlarmInTwentyAndCatchesADoubling) {
  const auto of_one = [](double ratio) {
    return shares_of(kTrials, [&](Rng& rng) {
      const auto side = [&](double time_s) {
        CaseResult result = timed_case("plain", noisy_times(rng, 1, time_s, 0.09));
        result.on_gpu = false;
        return series_of(results_of({result}));
      };
      return std::pair{side(1e-3), side(1e-3 * ratio)};
    });
  };
  EXPECT_LT(10 * of_one(1).slower, 0.05);
  EXPECT_GT(of_one(2).slower, 0.95);
}

TEST(SimulatedPairs, CatchOnePercentNineteenTimesInTwenty) {
  for (const auto& [count, noise] :
       {std::pair{10, 0.001}, {10, 0.002}, {20, 0.003}, {30, 0.005}, {100, 0.01}, {200, 0.01}}) {
    EXPECT_GE(of_pairs(count, 1.01, noise).slower, 0.95) << count << " at " << noise;
  }
  EXPECT_GE(of_pairs(100, 0.99, 0.01).faster, 0.95);
  EXPECT_GE(of_pairs(50, 1.01, 0.002, 0.05).slower, 0.95);
}

TEST(SimulatedPairs, OfEqualCodeRaiseAtMostOneAlarmInAThousand) {
  for (const int count : {10, 30, 200}) {
    const Shares quiet = of_pairs(count, 1, 0.002, 0.05);
    EXPECT_EQ(quiet.slower + quiet.faster, 0) << count;
    const Shares noisy = of_pairs(count, 1, 0.01);
    EXPECT_LE(noisy.slower + noisy.faster, 0.001) << count;
  }
}

// Processes differ by 3% in each variant's time, and the samples of one by 0.1%.
TEST(SimulatedSpeedups, TheIntervalOfFiveProcessesHoldsTheTruth) {
  constexpr int kReports = 200;
  Rng rng(1);
  const auto one_case = [&](const std::string& variant, double time_s) {
    std::vector<double> samples_s =
        noisy_times(rng, 31, noisy_times(rng, 1, time_s, 0.03)[0], 1e-3);
    std::ranges::sort(samples_s);
    return timed_case(variant, samples_s);
  };
  int held = 0;
  for (int trial = 0; trial < kReports; ++trial) {
    std::vector<Results> parts(5);
    for (Results& part : parts) part = results_of({one_case("plain", 2), one_case("tuned", 1)});
    const Series series = merged_series("runs", parts);
    const Interval interval =
        Report({&series, 1}).entries.at(1).figures.speedup.value().interval.value();
    held += interval.low <= 2 && 2 <= interval.high ? 1 : 0;
  }
  EXPECT_GE(held, 0.95 * kReports);
}

}  // namespace
}  // namespace assay::testing
