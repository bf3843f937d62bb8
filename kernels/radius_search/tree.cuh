// A bounding volume hierarchy without pointers, over points sorted along a curve.
//
// A leaf is eight neighbours on the curve, and a node is four neighbours on the level below. The
// tree is thus balanced whatever the cloud, and a node's number says where a walk goes next: there
// is no stack to overflow.
#pragma once

#include "box.cuh"
#include "rows.cuh"

namespace assay::radius_search {

constexpr int kLeafBits = 3;
constexpr int kLeaf = 1 << kLeafBits;
constexpr int kArityBits = 2;
constexpr int kArity = 1 << kArityBits;
constexpr int kMaxLevels = 16;

// Both round as Query::holds() does, so a box never disagrees with a point in it.
__device__ inline bool touches(const Query& query, const Box& box) {
  const Sphere& s = query.sphere;
  return query.holds(fminf(fmaxf(s.x, box.low.x), box.high.x),
                     fminf(fmaxf(s.y, box.low.y), box.high.y),
                     fminf(fmaxf(s.z, box.low.z), box.high.z));
}
__device__ inline bool encloses(const Query& query, const Box& box) {
  const Sphere& s = query.sphere;
  return squared_length(fmaxf(s.x - box.low.x, box.high.x - s.x),
                        fmaxf(s.y - box.low.y, box.high.y - s.y),
                        fmaxf(s.z - box.low.z, box.high.z - s.z)) <= query.reach;
}

struct Node {
  int level;  // 0 for a leaf
  int first;  // of its points

  __device__ int size_bits() const { return kLeafBits + kArityBits * level; }
};

struct Tree {
  // Calls enter(node, box) in depth-first order, and passes over a node's children if it says no.
  template <class Enter>
  __device__ void walk(Enter enter) const {
    for (Node node{top, 0}; node.first < count;) {
      const Box* box = levels[node.level] + (node.first >> node.size_bits());
      if (enter(node, Box{__ldg(&box->low), __ldg(&box->high)}) && node.level > 0) {
        --node.level;
        continue;
      }
      // The next node is the largest that begins where this one ends.
      node.first += 1 << node.size_bits();
      node.level = min((__ffs(node.first) - 1 - kLeafBits) / kArityBits, top);
    }
  }

  template <class Sink>
  __device__ void search_leaf(Node leaf, const Query& query, Sink& sink) const {
    unsigned hits = 0;
#pragma unroll
    for (int k = 0; k < kLeaf; ++k) {
      const float4 point = __ldg(points + leaf.first + k);
      if (query.holds(point.x, point.y, point.z)) hits |= 1U << k;
    }
    sink.add_chosen(points + leaf.first, hits);
  }

  const float4* points;  // padded with NaN to whole leaves
  int count;
  int top;  // the level of the roots, of which there are at most kArity
  Box* levels[kMaxLevels];
};

// Morton's curve jumps, and a run of points across a jump has a huge box. Hilbert's never does.
enum class Curve : std::uint8_t { kMorton, kHilbert };

// Sorts records that begin with x, y and z, and are `stride` floats long.
class CurveOrder {
 public:
  CurveOrder(Curve curve, const float* records, int stride, int count, Bind& bind);

  // It waits for the stream. The result is padded with NaN to whole leaves.
  void enqueue(Stream stream) const;
  const float4* sorted() const { return sorted_; }

  struct Cloud {
    const float* records;
    int stride;
    int count;
  };
  struct Survey {
    SharedBox box;
    int crowded;  // whether many different points share a code
  };

 private:
  Curve curve_;
  Cloud cloud_;
  Survey* survey_;
  unsigned* codes_[2]{};
  int* ids_[2]{};
  float4* sorted_;
  Sorter sorter_;
};

class TreeBuilder {
 public:
  TreeBuilder(Curve curve, const Aos& p, Bind& bind);

  void enqueue(Stream stream) const;
  const Tree& tree() const { return tree_; }

 private:
  CurveOrder order_;
  Tree tree_{};
};

}  // namespace assay::radius_search
