// The tree of `bvh`, with the queries sorted along the curve too, and a warp walking as one.
//
// Neighbouring lanes then want nearly the same nodes. The warp enters a node if any lane does, so
// there is no divergence and every load is one broadcast. The curve is Hilbert's, whose runs have
// tighter boxes than Morton's. A large node inside a sphere is taken whole, and short rows are not
// searched for twice. Loses to `bvh` on few queries or on a line, where the second sort costs more
// than it saves.
#include "stashed_rows.cuh"
#include "tree.cuh"

namespace assay::radius_search::bvh_sorted {
namespace {

constexpr int kLeastWholeLevel = 3;  // 512 points; below it, the test costs more than it saves

struct WarpWalk {
  __device__ Query query(int slot) const {
    const float4 centre = centres[slot];
    return {{centre.x, centre.y, centre.z, spheres[index_of(centre)].r}, index_of(centre)};
  }

  template <class Sink>
  __device__ void run(const Query& given, Sink& sink) const {
    Query own = given;
    int taken = 0;  // this lane has all that it wants of the points before it
    tree.walk([&](Node node, const Box& box) {
      own.reach = node.first < taken ? -1 : given.reach;
      if (node.level >= kLeastWholeLevel) {
        const bool whole = encloses(own, box);
        const int size = min(1 << node.size_bits(), tree.count - node.first);
        sink.add_all(whole, tree.points + node.first, size);
        if (whole) {
          taken = node.first + size;
          own.reach = -1;
        }
      }
      if (!any_lane(touches(own, box))) return false;
      if (node.level == 0) tree.search_leaf(node, own, sink);
      return true;
    });
  }

  Tree tree;
  const float4* centres;
  const Sphere* spheres;
};

Launch prepare(const Aos& p, Bind& bind) {
  const CurveOrder order(Curve::kHilbert, reinterpret_cast<const float*>(p.spheres), 4, p.queries,
                         bind);
  return [&p, order, builder = TreeBuilder(Curve::kHilbert, p, bind),
          rows = StashedRows(p, bind)](Stream stream) {
    {
      const Phase phase("build");
      builder.enqueue(stream);
    }
    const Phase phase("query");
    order.enqueue(stream);
    rows.write(WarpWalk{builder.tree(), order.sorted(), p.spheres}, stream);
  };
}

const Register variant{{.name = "bvh_sorted",
                        .idea = "queries sorted along the curve too; a warp walks as one",
                        .accuracy = "f32",
                        .tuned = true},
                       prepare};

}  // namespace
}  // namespace assay::radius_search::bvh_sorted
