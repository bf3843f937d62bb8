// The reference: nanoflann's k-d tree, in double.
#include <algorithm>
#include <atomic>
#include <nanoflann.hpp>
#include <numeric>
#include <vector>

#include <fmt/format.h>
#include "assay/error.hpp"
#include "assay/helpers.hpp"
#include "pairs.hpp"

namespace assay::radius_search {
namespace {

// The reference's rows, as it gathers them and then joined; a variant's, and two copies of those.
constexpr double kBytesForAResult = 5 * sizeof(std::int32_t);
constexpr std::int64_t kQueriesAtOnce = 64;

struct Points {
  std::span<const float> coordinates;

  std::size_t kdtree_get_point_count() const { return coordinates.size() / 3; }
  double kdtree_get_pt(std::size_t i, std::size_t axis) const { return coordinates[3 * i + axis]; }
  template <class Box>
  static bool kdtree_get_bbox(Box& /*box*/) {
    return false;
  }
};

using Tree =
    nanoflann::KDTreeSingleIndexAdaptor<nanoflann::L2_Simple_Adaptor<double, Points>, Points, 3>;

// The rows of some queries, back to back.
struct Rows {
  std::vector<std::int32_t> indices;
  std::int64_t just_outside = 0;  // pairs in the band that a variant may add
};

// NOLINTBEGIN(readability-identifier-naming): nanoflann's interface
struct Collector {
  using DistanceType = double;

  // Past the band, so that the tree's own rounding loses nothing.
  double worstDist() const { return reach * reach; }
  bool addPoint(double /*squared*/, std::size_t index) {
    const Pair pair(sphere, &points.coordinates[3 * index]);
    if (pair.inside()) rows.indices.push_back(static_cast<std::int32_t>(index));
    if (!pair.inside() && pair.band_used() <= 1) ++rows.just_outside;
    return true;
  }
  static bool full() { return true; }
  static void sort() {}

  const float* sphere;
  const Points& points;
  Rows& rows;
  double reach = sphere[3] + 2 * Pair::band(sphere[3]);
};
// NOLINTEND(readability-identifier-naming)

class Search {
 public:
  explicit Search(const Workload& workload)
      : points_{workload.input<float>("points")},
        spheres_(workload.input<float>("spheres")),
        tree_(3, points_, {24}) {}

  // Returns the row's length.
  std::int64_t append(std::int64_t query, Rows& rows) const {
    const std::int64_t before = std::ssize(rows.indices);
    const float* sphere = &spheres_[4 * query];
    const double centre[] = {sphere[0], sphere[1], sphere[2]};
    Collector collector{sphere, points_, rows};
    if (!points_.coordinates.empty()) tree_.findNeighbors(collector, centre, {});
    return std::ssize(rows.indices) - before;
  }

 private:
  Points points_;
  std::span<const float> spheres_;
  Tree tree_;
};

// Queries that lie together meet the same points, which are then in cache. Any order would be
// right.
std::vector<std::int32_t> nearby_first(std::span<const float> spheres) {
  constexpr int kSide = 32;
  float extent = 0;
  for (std::size_t i = 0; i < spheres.size(); ++i)
    extent = std::max(extent, i % 4 < 3 ? std::abs(spheres[i]) : 0);
  const auto box_of = [&](std::size_t query) {
    int box = 0;
    for (int axis = 0; axis < 3 && extent > 0; ++axis) {
      box = box * kSide +
            static_cast<int>((spheres[4 * query + axis] / extent + 1) * (kSide - 1) / 2);
    }
    return box;
  };
  std::vector<std::int32_t> order(spheres.size() / 4);
  std::vector<std::int32_t> starts(kSide * kSide * kSide + 1);
  for (std::size_t query = 0; query < order.size(); ++query) ++starts[box_of(query) + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  for (std::size_t query = 0; query < order.size(); ++query)
    order[starts[box_of(query)]++] = static_cast<std::int32_t>(query);
  return order;
}

[[noreturn]] void refuse(std::string_view qualifier, double results, double room) {
  throw OutOfMemory(
      fmt::format("the result has {} {:.3g} indices ({}), and host memory has room to check {:.3g}",
                  qualifier, results, format_bytes(results * sizeof(std::int32_t)), room));
}

// From a few queries, so that a hopeless size is refused at once. The median ignores a rare giant.
double estimated_results(const Search& search, std::int64_t queries) {
  constexpr std::int64_t kSampled = 31;
  std::vector<std::int64_t> lengths;
  for (std::int64_t k = 0; k < kSampled && queries > 0; ++k) {
    Rows rows;
    lengths.push_back(search.append(k * queries / kSampled, rows));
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
  const Search search(workload);
  const double room = available_host_bytes() / kBytesForAResult;
  if (const double estimate = estimated_results(search, queries); estimate > 2 * room) {
    refuse("about", estimate, room);
  }

  const auto offsets = expected.values.at("offsets").as<std::int64_t>();
  const std::vector<std::int32_t> order = nearby_first(workload.input<float>("spheres"));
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
      offsets[query + 1] = search.append(query, rows);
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
