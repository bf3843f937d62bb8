// A thread walks the tree for each query, in the order in which they were given.
//
// The tree spares nearly all the tests of `brute`. But the lanes of a warp walk to unrelated
// places, so each load is 32 trips to memory, and the warp waits for its longest walk.
#include "tree.cuh"

namespace assay::radius_search::bvh {
namespace {

struct LoneWalk {
  __device__ Query query(int slot) const { return {spheres[slot], slot}; }

  template <class Sink>
  __device__ void run(const Query& own, Sink& sink) const {
    tree.walk([&](Node node, const Box& box) {
      if (!touches(own, box)) return false;
      if (node.level == 0) tree.search_leaf(node, own, sink);
      return true;
    });
  }

  Tree tree;
  const Sphere* spheres;
};

Launch prepare(const Aos& p, Bind& bind) {
  return [&p, builder = TreeBuilder(Curve::kMorton, p, bind), rows = Rows(p, bind)](Stream stream) {
    {
      const Phase phase("build");
      builder.enqueue(stream);
    }
    const Phase phase("query");
    rows.write(LoneWalk{builder.tree(), p.spheres}, stream);
  };
}

const Register variant{{.name = "bvh", .idea = "a tree in Morton order, walked without a stack"},
                       prepare};

}  // namespace
}  // namespace assay::radius_search::bvh
