#include "results/shift.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace assay {
namespace {

// A rank statistic runs from 0 to some largest value. Past this one it is as good as normal.
constexpr std::size_t kLargestExact = 600;

// How many of a statistic's lowest values together have a chance of at most `risk`. `ways` is in
// proportion to the chance of each value.
std::size_t values_in_tail(const std::vector<double>& ways, double risk) {
  constexpr double kRounding = 1 + 1e-9;  // one in 20 is within a risk of 0.05
  double left = std::accumulate(ways.begin(), ways.end(), 0.0) * risk * kRounding;
  std::size_t values = 0;
  while (values < ways.size() && ways[values] <= left) left -= ways[values++];
  return values;
}

std::size_t values_in_normal_tail(std::size_t largest, double variance, double risk) {
  std::size_t within = 0;
  for (std::size_t beyond = largest; beyond - within > 1;) {
    const std::size_t values = std::midpoint(within, beyond);
    const double below_mean = static_cast<double>(largest + 1) / 2 - static_cast<double>(values);
    const double chance = std::erfc(below_mean / std::sqrt(variance) / std::numbers::sqrt2) / 2;
    (chance <= risk ? within : beyond) = values;
  }
  return within;
}

// The ways are the coefficients of the product over i of (1 - q^(n + i)) / (1 - q^i).
std::size_t rank_sum_tail(std::size_t m, std::size_t n, double risk) {
  const std::size_t largest = m * n;
  if (largest > kLargestExact)
    return values_in_normal_tail(largest, static_cast<double>(largest * (m + n + 1)) / 12, risk);
  std::vector<double> ways(largest + 1);
  ways[0] = 1;
  for (std::size_t i = 1; i <= m; ++i) {
    for (std::size_t u = largest; u >= n + i; --u) ways[u] -= ways[u - n - i];
    for (std::size_t u = i; u <= largest; ++u) ways[u] += ways[u - i];
  }
  return values_in_tail(ways, risk);
}

// Each of the ranks 1 to n is in the sum or is not.
std::size_t signed_rank_tail(std::size_t n, double risk) {
  const std::size_t largest = n * (n + 1) / 2;
  if (largest > kLargestExact) {
    const double variance = static_cast<double>(largest) * static_cast<double>(2 * n + 1) / 12;
    return values_in_normal_tail(largest, variance, risk);
  }
  std::vector<double> ways(largest + 1);
  ways[0] = 1;
  for (std::size_t rank = 1; rank <= n; ++rank) {
    for (std::size_t sum = largest; sum >= rank; --sum) ways[sum] += ways[sum - rank];
  }
  return values_in_tail(ways, risk);
}

// Among the averages of every two of the values, and the values themselves.
std::size_t averages_up_to(const std::vector<double>& sorted, double limit) {
  std::size_t count = 0;
  for (std::size_t first = 0, end = sorted.size(); first < end; ++first) {
    while (end > first && sorted[first] + sorted[end - 1] > 2 * limit) --end;
    count += end - first;
  }
  return count;
}

// By bisection, since there can be too many of them to list. `rank` is from 1.
double average_of_rank(const std::vector<double>& sorted, std::size_t rank) {
  constexpr int kHalvings = 52;
  double low = sorted.front();
  double high = sorted.back();
  for (int i = 0; i < kHalvings; ++i) {
    const double middle = std::midpoint(low, high);
    (averages_up_to(sorted, middle) >= rank ? high : low) = middle;
  }
  return high;
}

}  // namespace

std::optional<Interval> independent_shift_bounds(std::vector<double> differences, std::size_t count,
                                                 double risk) {
  if (count == 0) return std::nullopt;
  const std::size_t rank = rank_sum_tail(count, differences.size() / count, risk);
  if (rank == 0) return std::nullopt;
  std::ranges::sort(differences);
  return Interval{differences[rank - 1], differences[differences.size() - rank]};
}

std::optional<Interval> paired_shift_bounds(std::vector<double> differences, double risk) {
  const std::size_t n = differences.size();
  const std::size_t rank = signed_rank_tail(n, risk);
  if (rank == 0) return std::nullopt;
  std::ranges::sort(differences);
  return Interval{average_of_rank(differences, rank),
                  average_of_rank(differences, n * (n + 1) / 2 + 1 - rank)};
}

}  // namespace assay
