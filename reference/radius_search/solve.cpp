// The reference: every query's row from the k-d trees, sorted and joined.
#include <algorithm>
#include <atomic>
#include <numeric>
#include <vector>

#include <fmt/format.h>
#include "assay/error.hpp"
#include "assay/helpers.hpp"
#include "forest.hpp"
#include "pairs.hpp"

namespace assay::radius_search {
namespace {

// The reference's rows, as it gathers them and then joined; a variant's, and two copies of those.
constexpr double kBytesForAResult = 5 * sizeof(std::int32_t);
constexpr std::int64_t kQueriesAtOnce = 64;

// Queries that lie together meet the same points, which are then in cache. Any order would be
// right.
std::vector<std::int32_t> nearby_first(std::span<const float> spheres) {
  constexpr int kSide = 32;
  float extent = 0;
#pragma omp parallel for reduction(max : extent) if (std::ssize(spheres) > kParallelElements)
  for (std::size_t i = 0; i < spheres.size(); ++i)
    extent = std::max(extent, i % 4 < 3 ? std::abs(spheres[i]) : 0);
  std::vector<std::uint16_t> boxes(spheres.size() / 4);
#pragma omp parallel for if (std::ssize(spheres) > kParallelElements)
  for (std::size_t query = 0; query < boxes.size(); ++query) {
    for (int axis = 0; axis < 3 && extent > 0; ++axis) {
      boxes[query] = boxes[query] * kSide +
                     static_cast<int>((spheres[4 * query + axis] / extent + 1) * (kSide - 1) / 2);
    }
  }
  std::vector<std::int32_t> order(boxes.size());
  std::vector<std::int32_t> starts(kSide * kSide * kSide + 1);
  for (const std::uint16_t box : boxes) ++starts[box + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  for (std::size_t query = 0; query < order.size(); ++query)
    order[starts[boxes[query]]++] = static_cast<std::int32_t>(query);
  return order;
}

[[noreturn]] void refuse(std::string_view qualifier, double results, double room) {
  throw OutOfMemory(
      fmt::format("the result has {} {:.3g} indices ({}), and host memory has room to check {:.3g}",
                  qualifier, results, format_bytes(results * sizeof(std::int32_t)), room));
}

// From a few queries, so that a hopeless size is refused at once. The median ignores a rare giant.
double estimated_results(const Forest& forest, std::span<const float> spheres) {
  const std::int64_t queries = std::ssize(spheres) / 4;
  constexpr std::int64_t kSampled = 31;
  std::vector<std::int64_t> lengths;
  for (std::int64_t k = 0; k < kSampled && queries > 0; ++k) {
    Rows rows;
    lengths.push_back(forest.append(&spheres[4 * (k * queries / kSampled)], rows));
  }
  std::ranges::sort(lengths);
  return lengths.empty()
             ? 0
             : static_cast<double>(lengths[kSampled / 2]) * static_cast<double>(queries);
}

}  // namespace

void solve(const Workload& workload, Expected& expected) {
  expected.kind = BoundKind::kWorstCase;
  const std::int64_t queries = workload.params.integer("queries");
  const auto spheres = workload.input<float>("spheres");
  const Forest forest(workload.input<float>("points"));
  const double room = available_host_bytes() / kBytesForAResult;
  if (const double estimate = estimated_results(forest, spheres); estimate > 2 * room) {
    refuse("about", estimate, room);
  }

  const auto offsets = expected.values.at("offsets").as<std::int64_t>();
  const std::vector<std::int32_t> order = nearby_first(spheres);
  const auto group_from = [&](std::int64_t first) {
    return std::span(order).subspan(first, std::min(kQueriesAtOnce, queries - first));
  };
  std::vector<Rows> groups((queries + kQueriesAtOnce - 1) / kQueriesAtOnce);
  std::atomic<std::int64_t> found = 0;
#pragma omp parallel for schedule(dynamic, 4)
  for (std::int64_t first = 0; first < queries; first += kQueriesAtOnce) {
    if (static_cast<double>(found) > room) continue;
    Rows& rows = groups[first / kQueriesAtOnce];
    for (const std::int32_t query : group_from(first)) {
      offsets[query + 1] = forest.append(&spheres[4 * std::int64_t{query}], rows);
      std::sort(rows.indices.end() - offsets[query + 1], rows.indices.end());
    }
    found += std::ssize(rows.indices);
  }
  if (static_cast<double>(found) > room) refuse("over", static_cast<double>(found), room);

  offsets[0] = 0;
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  Array indices(DType::kInt32, {offsets.back()});
  const auto joined = indices.as<std::int32_t>();
  std::int64_t capacity = offsets.back();
#pragma omp parallel for reduction(+ : capacity)
  for (std::int64_t first = 0; first < queries; first += kQueriesAtOnce) {
    const Rows& rows = groups[first / kQueriesAtOnce];
    const std::int32_t* row = rows.indices.data();
    for (const std::int32_t query : group_from(first)) {
      const std::int64_t length = offsets[query + 1] - offsets[query];
      std::copy_n(row, length, joined.begin() + offsets[query]);
      row += length;
    }
    capacity += rows.just_outside;
  }
  expected.values["indices"] = indices;
  expected.capacity["indices"] = capacity;
}

}  // namespace assay::radius_search
