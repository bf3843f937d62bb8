#include "forest.hpp"

#include <algorithm>
#include <array>
#include <nanoflann.hpp>

#include "assay/helpers.hpp"
#include "pairs.hpp"

namespace assay::radius_search {
namespace {

constexpr std::size_t kMostParts = 32;  // every query looks at the box of each
constexpr std::size_t kLeastToHalve = 1 << 14;

}  // namespace

struct Forest::Site {
  std::array<float, 3> at;
  std::int32_t index;
};

struct Forest::Part {
  using Tree =
      nanoflann::KDTreeSingleIndexAdaptor<nanoflann::L2_Simple_Adaptor<double, Part>, Part, 3>;

  // There is at least one.
  explicit Part(std::span<Site> own) : sites(own), low(own[0].at), high(low) {
    for (const Site& site : sites) {
      for (int axis = 0; axis < 3; ++axis) {
        low[axis] = std::min(low[axis], site.at[axis]);
        high[axis] = std::max(high[axis], site.at[axis]);
      }
    }
  }

  // Returns the two halves along the widest axis.
  std::array<std::span<Site>, 2> halve() {
    const int widest =
        std::ranges::max({0, 1, 2}, {}, [&](int axis) { return high[axis] - low[axis]; });
    const auto middle = sites.begin() + std::ssize(sites) / 2;
    std::ranges::nth_element(sites, middle, {}, [&](const Site& site) { return site.at[widest]; });
    return {{{sites.begin(), middle}, {middle, sites.end()}}};
  }

  bool is_near(const double* centre, double reach) const {
    for (int axis = 0; axis < 3; ++axis) {
      if (low[axis] - centre[axis] > reach || centre[axis] - high[axis] > reach) return false;
    }
    return true;
  }

  std::size_t kdtree_get_point_count() const { return sites.size(); }
  double kdtree_get_pt(std::size_t i, std::size_t axis) const { return sites[i].at[axis]; }
  template <class Box>
  static bool kdtree_get_bbox(Box& /*box*/) {
    return false;
  }

  // NOLINTBEGIN(readability-identifier-naming): nanoflann's interface
  struct Collector {
    using DistanceType = double;

    double worstDist() const { return reach * reach; }
    bool addPoint(double /*squared*/, std::size_t i) {
      const Pair pair(sphere, sites[i].at.data());
      if (pair.inside()) rows.indices.push_back(sites[i].index);
      if (!pair.inside() && pair.band_used() <= 1) ++rows.just_outside;
      return true;
    }
    static bool full() { return true; }
    static void sort() {}

    const float* sphere;
    double reach;
    std::span<const Site> sites;
    Rows& rows;
  };
  // NOLINTEND(readability-identifier-naming)

  std::span<Site> sites;
  std::array<float, 3> low;
  std::array<float, 3> high;
  std::unique_ptr<Tree> tree;
};

Forest::Forest(std::span<const float> points) : sites_(points.size() / 3) {
  if (sites_.empty()) return;
#pragma omp parallel for if (std::ssize(sites_) > kParallelElements)
  for (std::size_t i = 0; i < sites_.size(); ++i)
    sites_[i] = {{points[3 * i], points[3 * i + 1], points[3 * i + 2]}, static_cast<int>(i)};

  parts_.push_back(std::make_unique<Part>(sites_));
  while (parts_.size() < kMostParts && parts_[0]->sites.size() >= kLeastToHalve) {
    const std::size_t before = parts_.size();
    parts_.resize(2 * before);
#pragma omp parallel for
    for (std::size_t i = 0; i < before; ++i) {
      const auto [lower, upper] = parts_[i]->halve();
      parts_[i] = std::make_unique<Part>(lower);
      parts_[before + i] = std::make_unique<Part>(upper);
    }
  }
#pragma omp parallel for schedule(dynamic) if (parts_.size() > 1)
  for (const auto& part : parts_) {
    part->tree =
        std::make_unique<Part::Tree>(3, *part, nanoflann::KDTreeSingleIndexAdaptorParams(24));
  }
}

Forest::~Forest() = default;

std::int64_t Forest::append(const float* sphere, Rows& rows) const {
  const std::int64_t before = std::ssize(rows.indices);
  const double centre[] = {sphere[0], sphere[1], sphere[2]};
  // Past the band, so that the tree's own rounding loses nothing.
  const double reach = sphere[3] + 2 * Pair::band(sphere[3]);
  for (const auto& part : parts_) {
    if (!part->is_near(centre, reach)) continue;
    Part::Collector collector{sphere, reach, part->sites, rows};
    part->tree->findNeighbors(collector, centre, {});
  }
  return std::ssize(rows.indices) - before;
}

}  // namespace assay::radius_search
