// A tree of boxes over median splits of the points, and another of the queries.
//
// A walk through the tree is mostly mispredicted branches. So the queries of a leaf share one walk,
// which gathers the points near any of them, and each then tests those with vectors. Each group of
// queries keeps its rows apart, so one search is enough. Sparse queries test many points in vain.
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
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
constexpr int kGroupDepth = 4;  // a thread takes the leaves under one node, this many levels up
constexpr std::size_t kTestsAtOnce = 32;

using Position = std::array<float, 3>;

struct Item {
  Position at;
  std::int32_t index;
};

struct Box {
  Position low{HUGE_VALF, HUGE_VALF, HUGE_VALF};
  Position high{-HUGE_VALF, -HUGE_VALF, -HUGE_VALF};
};

Position nearest_in(const Box& box, Position to) {
  for (int axis = 0; axis < 3; ++axis)
    to[axis] = std::min(std::max(to[axis], box.low[axis]), box.high[axis]);
  return to;
}

// Rounding is monotonic, so no point in the box has a lesser squared distance.
float squared_gap(const Position& point, const Box& box) {
  const Position nearest = nearest_in(box, point);
  const Position d{point[0] - nearest[0], point[1] - nearest[1], point[2] - nearest[2]};
  return d[0] * d[0] + d[1] * d[1] + d[2] * d[2];
}

// Puts the lower half along `axis` first. The branches of std::nth_element would be mispredicted,
// so that only gets what is left after partitions that have none.
void halve(std::span<Item> part, int axis) {
  const auto key = [axis](const Item& item) { return item.at[axis]; };
  std::size_t middle = part.size() / 2;
  for (int round = 0; round < 32 && part.size() > 4; ++round) {
    const auto [low, high] = std::minmax({key(part.front()), key(part.back())});
    const float pivot = std::clamp(key(part[part.size() / 2]), low, high);
    std::size_t below = 0;
    for (Item& item : part) {
      const bool is_below = key(item) < pivot;
      // Whole, since a load of fields that were stored one by one would have to wait.
      const auto bytes = std::bit_cast<std::array<std::byte, sizeof item>>(item);
      item = part[below];
      std::memcpy(&part[below], &bytes, sizeof item);
      below += is_below ? 1 : 0;
    }
    if (below == 0) break;
    part = middle < below ? part.first(below) : part.subspan(below);
    middle -= middle < below ? 0 : below;
  }
  std::ranges::nth_element(part, part.begin() + static_cast<std::ptrdiff_t>(middle), {}, key);
}

// Node n has the children 2n and 2n + 1, which hold the two halves of its items.
struct Node {
  std::size_t number;
  std::span<Item> items;

  bool is_leaf() const { return items.size() <= kLeaf; }
  Node left() const { return {2 * number, items.first(items.size() / 2)}; }
  Node right() const { return {2 * number + 1, items.subspan(items.size() / 2)}; }
};

// Visits the nodes under `root`, left to right, and goes below those for which `visit` says so.
template <class Visit>
void walk(Node root, const Visit& visit) {
  Node stack[32];  // the halves make it no deeper
  stack[0] = root;
  for (int depth = 1; depth > 0;) {
    const Node node = stack[--depth];
    if (!visit(node) || node.is_leaf()) continue;
    stack[depth++] = node.right();
    stack[depth++] = node.left();
  }
}

struct Tree {
  Tree(Bind& bind, std::size_t count)
      : root{1, {bind.scratch<Item>(static_cast<std::int64_t>(count)), count}},
        boxes(bind.scratch<Box>(static_cast<std::int64_t>(4 * (count / kLeaf) + 4))) {}

  template <class Record>
  void build(const Record* records) const {
#pragma omp parallel if (root.items.size() > kLeastForATask)
    {
#pragma omp for
      for (int i = 0; i < std::ssize(root.items); ++i)
        root.items[i] = {{records[i].x, records[i].y, records[i].z}, i};
#pragma omp single
      split(root);
    }
  }

  void split(Node node) const {  // NOLINT(misc-no-recursion): log n deep
    Box box;
    for (const Item& item : node.items) {
      for (int axis = 0; axis < 3; ++axis) {
        box.low[axis] = std::min(box.low[axis], item.at[axis]);
        box.high[axis] = std::max(box.high[axis], item.at[axis]);
      }
    }
    boxes[node.number] = box;
    if (node.is_leaf()) return;
    halve(node.items, std::ranges::max({0, 1, 2}, {},
                                       [&](int axis) { return box.high[axis] - box.low[axis]; }));
#pragma omp task if (node.items.size() > 2 * kLeastForATask)
    split(node.left());
    split(node.right());
  }

  Node root;
  Box* boxes;
};

// The points that a leaf of queries may hold.
struct Nearby {
  std::vector<float> x, y, z;
  std::vector<std::int32_t> indices;
  std::size_t count = 0;

  void gather(const Tree& points, const Box& around, float radius) {
    count = 0;
    walk(points.root, [&](Node node) {
      const Position nearest = nearest_in(points.boxes[node.number], around.low);
      if (squared_gap(nearest, around) > radius * radius) return false;
      if (node.is_leaf()) add(node.items, around, radius);
      return true;
    });
  }

  void add(std::span<const Item> items, Box around, float radius) {
    if (const std::size_t room = count + kLeaf + kTestsAtOnce; room > indices.size()) {
      for (std::vector<float>* axis : {&x, &y, &z}) axis->resize(2 * room);
      indices.resize(2 * room);
    }
    for (const Item& item : items) {
      x[count] = item.at[0];
      y[count] = item.at[1];
      z[count] = item.at[2];
      indices[count] = item.index;
      count += squared_gap(item.at, around) <= radius * radius ? 1 : 0;
    }
  }
};

ASSAY_VECTORISED void search(const Nearby& nearby, Sphere sphere,
                             std::vector<std::int32_t>& found) {
  for (std::size_t first = 0; first < nearby.count; first += kTestsAtOnce) {
    const float* x = &nearby.x[first];
    const float* y = &nearby.y[first];
    const float* z = &nearby.z[first];
    std::uint32_t hits = 0;
    for (std::uint32_t i = 0; i < kTestsAtOnce; ++i) {
      const float dx = x[i] - sphere.x;
      const float dy = y[i] - sphere.y;
      const float dz = z[i] - sphere.z;
      hits |= static_cast<std::uint32_t>(dx * dx + dy * dy + dz * dz <= sphere.r * sphere.r) << i;
    }
    if (nearby.count - first < kTestsAtOnce) hits &= (1U << (nearby.count - first)) - 1;
    for (; hits != 0; hits &= hits - 1)
      found.push_back(nearby.indices[first + std::countr_zero(hits)]);
  }
}

// Some queries, and their rows back to back.
struct Group {
  Node queries;
  std::vector<std::int32_t> rows;
};

// Leaves the length of each row in the offset after it.
void find_rows(const Aos& p, const Tree& points, const Tree& queries, std::span<Group> groups) {
#pragma omp parallel if (groups.size() > 1)
  {
    Nearby nearby;
    std::vector<std::int32_t> found;
    const auto search_leaf = [&](Node node) {
      if (!node.is_leaf()) return true;
      float radius = 0;
      for (const Item& query : node.items) radius = std::max(radius, p.spheres[query.index].r);
      nearby.gather(points, queries.boxes[node.number], radius);
      for (const Item& query : node.items) {
        const std::int64_t before = std::ssize(found);
        search(nearby, p.spheres[query.index], found);
        p.offsets[query.index + 1] = std::ssize(found) - before;
      }
      return false;
    };
#pragma omp for schedule(dynamic)
    for (Group& group : groups) {
      found.clear();
      walk(group.queries, search_leaf);
      group.rows = found;
    }
  }
}

void launch(const Aos& p, const Tree& points, const Tree& queries) {
  {
    const Phase phase("build");
    points.build(p.points);
  }
  const Phase phase("query");
  queries.build(p.spheres);
  std::vector<Group> groups;
  walk(queries.root, [&](Node node) {
    if (node.items.size() > kLeaf << kGroupDepth) return true;
    groups.push_back({node});
    return false;
  });
  find_rows(p, points, queries, groups);
  p.offsets[0] = 0;
  std::partial_sum(p.offsets, p.offsets + p.queries + 1, p.offsets);
  std::int32_t* indices = p.indices(p.offsets[p.queries]);
#pragma omp parallel for schedule(dynamic) if (groups.size() > 1)
  for (const Group& group : groups) {
    const std::int32_t* row = group.rows.data();
    for (const Item& query : group.queries.items) {
      const std::int64_t* offsets = p.offsets + query.index;
      std::copy_n(row, offsets[1] - offsets[0], indices + offsets[0]);
      row += offsets[1] - offsets[0];
    }
  }
}

CpuLaunch prepare(const Aos& p, Bind& bind) {
  return [&p, points = Tree(bind, p.count), queries = Tree(bind, p.queries)] {
    launch(p, points, queries);
  };
}

const Register variant{
    {.name = "cpu", .idea = "a tree over median splits, with sorted queries, threaded"}, prepare};

}  // namespace
}  // namespace assay::radius_search::cpu
