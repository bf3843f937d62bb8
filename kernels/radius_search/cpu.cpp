// A tree of boxes over median splits, searched by all cores with the queries in the same order.
//
// Sorting the queries costs as much as the build, and then nearly every node is in cache. Each
// group of queries gathers its rows apart, so one search is enough.
#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <span>
#include <vector>

#include "assay/helpers.hpp"
#include "assay/layouts/radius_search.hpp"
#include "assay/register.hpp"

namespace assay::radius_search::cpu {
namespace {

constexpr std::size_t kLeaf = 32;
constexpr std::size_t kLeastForATask = 4096;
constexpr int kGroup = 256;  // queries

using Position = std::array<float, 3>;

struct Item {
  Position at;
  std::int32_t index;
};

struct Box {
  Position low{HUGE_VALF, HUGE_VALF, HUGE_VALF};
  Position high{-HUGE_VALF, -HUGE_VALF, -HUGE_VALF};
};

float squared_distance(const Position& a, const Position& b) {
  const Position d{a[0] - b[0], a[1] - b[1], a[2] - b[2]};
  return d[0] * d[0] + d[1] * d[1] + d[2] * d[2];
}

// Node n has the children 2n and 2n + 1, which hold the two halves of its items.
struct Tree {
  template <class Record>
  Tree(const Record* records, int count) : items(count), boxes(4 * (count / kLeaf) + 4) {
#pragma omp parallel if (items.size() > kLeastForATask)
    {
#pragma omp for
      for (int i = 0; i < count; ++i) items[i] = {{records[i].x, records[i].y, records[i].z}, i};
#pragma omp single
      split(1, items);
    }
  }

  void split(std::size_t node, std::span<Item> part) {  // NOLINT(misc-no-recursion): log n deep
    Box box;
    for (const Item& item : part) {
      for (int axis = 0; axis < 3; ++axis) {
        box.low[axis] = std::min(box.low[axis], item.at[axis]);
        box.high[axis] = std::max(box.high[axis], item.at[axis]);
      }
    }
    boxes[node] = box;
    if (part.size() <= kLeaf) return;
    const int widest =
        std::ranges::max({0, 1, 2}, {}, [&](int axis) { return box.high[axis] - box.low[axis]; });
    const std::size_t half = part.size() / 2;
    std::ranges::nth_element(part, part.begin() + static_cast<std::ptrdiff_t>(half), {},
                             [widest](const Item& item) { return item.at[widest]; });
#pragma omp task if (half > kLeastForATask)
    split(2 * node, part.first(half));
    split(2 * node + 1, part.subspan(half));
  }

  std::vector<Item> items;
  std::vector<Box> boxes;
};

ASSAY_VECTORISED void search(const Tree& tree, Sphere sphere, std::vector<std::int32_t>& found) {
  struct Pending {
    std::size_t node;
    const Item* items;
    std::size_t size;
  };
  const Position centre{sphere.x, sphere.y, sphere.z};
  const float reach = sphere.r * sphere.r;
  Pending stack[32];  // the halves make it no deeper
  stack[0] = {1, tree.items.data(), tree.items.size()};
  for (int depth = 1; depth > 0;) {
    const auto [node, items, size] = stack[--depth];
    const Box& box = tree.boxes[node];
    Position nearest;
    for (int axis = 0; axis < 3; ++axis) {
      nearest[axis] = std::min(std::max(centre[axis], box.low[axis]), box.high[axis]);
    }
    if (squared_distance(nearest, centre) > reach) continue;
    if (size > kLeaf) {
      stack[depth++] = {2 * node + 1, items + size / 2, size - size / 2};
      stack[depth++] = {2 * node, items, size / 2};
      continue;
    }
    // Without a branch, which would be mispredicted.
    std::int32_t hits[kLeaf];
    std::size_t kept = 0;
    for (std::size_t i = 0; i < size; ++i) {
      hits[kept] = items[i].index;
      kept += squared_distance(items[i].at, centre) <= reach ? 1 : 0;
    }
    found.insert(found.end(), hits, hits + kept);
  }
}

Tree build(const Aos& p) {
  const Phase phase("build");
  return {p.points, p.count};
}

void launch(const Aos& p) {
  const Tree tree = build(p);
  const Phase phase("query");
  const std::vector<Item> order = Tree(p.spheres, p.queries).items;
  std::vector<std::vector<std::int32_t>> groups((p.queries + kGroup - 1) / kGroup);
#pragma omp parallel for schedule(dynamic) if (groups.size() > 1)
  for (int first = 0; first < p.queries; first += kGroup) {
    std::vector<std::int32_t> found;
    for (int slot = first; slot < std::min(first + kGroup, p.queries); ++slot) {
      const std::int64_t before = std::ssize(found);
      search(tree, p.spheres[order[slot].index], found);
      p.offsets[order[slot].index + 1] = std::ssize(found) - before;
    }
    groups[first / kGroup] = std::move(found);
  }
  p.offsets[0] = 0;
  std::partial_sum(p.offsets, p.offsets + p.queries + 1, p.offsets);
  std::int32_t* indices = p.indices(p.offsets[p.queries]);
#pragma omp parallel for schedule(dynamic) if (groups.size() > 1)
  for (int first = 0; first < p.queries; first += kGroup) {
    const std::int32_t* row = groups[first / kGroup].data();
    for (int slot = first; slot < std::min(first + kGroup, p.queries); ++slot) {
      const std::int64_t* offsets = p.offsets + order[slot].index;
      std::copy_n(row, offsets[1] - offsets[0], indices + offsets[0]);
      row += offsets[1] - offsets[0];
    }
  }
}

const Register variant{
    {.name = "cpu", .idea = "a tree over median splits, with sorted queries, threaded"}, launch};

}  // namespace
}  // namespace assay::radius_search::cpu
