// Bounds from ranks, against the printed tables of the two tests.
#include "results/shift.hpp"

#include <algorithm>
#include <numeric>

#include "assay/rng.hpp"
#include "tests/support/support.hpp"

namespace assay::testing {
namespace {

// One more than the critical value of U; 0 for no bounds.
double independent_rank(std::size_t m, std::size_t n) {
  std::vector<double> ranks(m * n);
  std::iota(ranks.rbegin(), ranks.rend(), 1);
  const auto bounds = independent_shift_bounds(ranks, m, 0.05);
  if (!bounds) return 0;
  EXPECT_EQ(bounds->low + bounds->high, static_cast<double>(m * n + 1));
  return bounds->low;
}

TEST(Shift, OfIndependentSamplesHasTheRanksOfMannAndWhitney) {
  EXPECT_EQ(independent_rank(2, 3), 0);
  EXPECT_EQ(independent_rank(3, 3), 1);
  EXPECT_EQ(independent_rank(4, 4), 2);
  EXPECT_EQ(independent_rank(5, 5), 5);
  EXPECT_EQ(independent_rank(3, 10), 5);
  EXPECT_EQ(independent_rank(10, 3), 5);
  EXPECT_EQ(independent_rank(10, 10), 28);
  EXPECT_EQ(independent_rank(20, 20), 139);
  EXPECT_EQ(independent_rank(30, 30), 339);  // from the normal distribution
}

TEST(Shift, OfPairsIsAnAverageOfTwoAtWilcoxonsRank) {
  struct Row {
    std::size_t pairs;
    double risk;
    std::size_t critical;
  };
  Rng rng(1);
  // The last comes from the normal distribution, which is one rank more cautious than the table.
  for (const Row row : {Row{10, 0.001, 0}, Row{10, 0.05, 10}, Row{20, 0.005, 37},
                        Row{30, 0.025, 137}, Row{50, 0.025, 433}}) {
    std::vector<double> differences(row.pairs);
    std::ranges::generate(differences, [&] { return rng.normal(); });
    std::vector<double> averages;
    for (std::size_t i = 0; i < row.pairs; ++i) {
      for (std::size_t j = i; j < row.pairs; ++j)
        averages.push_back((differences[i] + differences[j]) / 2);
    }
    std::ranges::sort(averages);
    const Interval bounds = paired_shift_bounds(differences, row.risk).value();
    EXPECT_NEAR(bounds.low, averages[row.critical], 1e-12) << row.pairs;
    EXPECT_NEAR(bounds.high, averages[averages.size() - 1 - row.critical], 1e-12) << row.pairs;
  }
}

TEST(Shift, NinePairsGiveNoBoundAtOneInAThousandAndEqualOnesAreTheirOwn) {
  EXPECT_FALSE(paired_shift_bounds({}, 0.001));
  EXPECT_FALSE(paired_shift_bounds(std::vector(9, 2.0), 0.001));
  EXPECT_EQ(paired_shift_bounds(std::vector(10, 2.0), 0.001).value().low, 2);
  EXPECT_EQ(paired_shift_bounds(std::vector(20'000, 2.0), 0.001).value().high, 2);
}

}  // namespace
}  // namespace assay::testing
