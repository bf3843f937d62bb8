#include "tree.cuh"

#include <algorithm>

namespace assay::radius_search {
namespace {

using Cloud = CurveOrder::Cloud;
using Survey = CurveOrder::Survey;

constexpr int kThreads = 256;
constexpr unsigned kSurveyBlocks = 1024;
constexpr int kAxisBits = 10;
constexpr int kCrowd = 256;  // points on one code

__device__ float4 record(const Cloud& cloud, int i) {
  const float* at = cloud.records + std::int64_t{i} * cloud.stride;
  return with_index(at[0], at[1], at[2], i);
}

__global__ void find_box(Cloud cloud, Survey* survey) {
  Box box;
#pragma unroll 4
  for (int i = blockIdx.x * kThreads + threadIdx.x; i < cloud.count; i += gridDim.x * kThreads) {
    const float4 point = record(cloud, i);
    box.include(point.x, point.y, point.z);
  }
  survey->box.include_block<kThreads>(box);
}

// Turns and reflects each octant, from the largest down, so that the three results, interleaved,
// are the Gray code of the place along Hilbert's curve (J. Skilling, Programming the Hilbert curve,
// 2004).
__device__ void orient_octants(unsigned (&cell)[3]) {
#pragma unroll
  for (unsigned bit = 1U << (kAxisBits - 1); bit > 1; bit /= 2) {
#pragma unroll
    for (unsigned& axis : cell) {
      const bool reflects = (axis & bit) != 0;
      const unsigned flipped = (reflects ? ~0U : cell[0] ^ axis) & (bit - 1);
      cell[0] ^= flipped;
      if (!reflects) axis ^= flipped;
    }
  }
}

// The number whose Gray code is `code`.
__device__ unsigned from_gray(unsigned code) {
#pragma unroll
  for (unsigned shift = 1; shift < 32; shift *= 2) code ^= code >> shift;
  return code;
}

// Ten bits, with two zeros after each.
__device__ unsigned spread(unsigned bits) {
  bits = (bits | bits << 16U) & 0x030000FFU;
  bits = (bits | bits << 8U) & 0x0300F00FU;
  bits = (bits | bits << 4U) & 0x030C30C3U;
  return (bits | bits << 2U) & 0x09249249U;
}

// One scale for all axes, so that the leaves of a flat cloud are not flatter still.
__global__ void encode(Curve curve, Cloud cloud, const Survey* survey, unsigned* codes, int* ids) {
  __shared__ float4 origin_and_scale;
  if (threadIdx.x == 0) {
    const auto [low, high] = survey->box.get();
    const float side = fmaxf(fmaxf(high.x - low.x, high.y - low.y), high.z - low.z);
    origin_and_scale = {low.x, low.y, low.z, (1 << kAxisBits) / side};
  }
  const int i = blockIdx.x * kThreads + threadIdx.x;
  const float4 point = record(cloud, min(i, cloud.count - 1));
  __syncthreads();  // or the others would read the scale before it is there
  if (i >= cloud.count) return;
  const auto [x, y, z, scale] = origin_and_scale;
  const auto on_axis = [](float position) {
    return min(__float2uint_rz(position), (1U << kAxisBits) - 1);
  };
  unsigned cell[] = {on_axis((point.x - x) * scale), on_axis((point.y - y) * scale),
                     on_axis((point.z - z) * scale)};
  if (curve == Curve::kHilbert) orient_octants(cell);
  const unsigned code = spread(cell[0]) << 2U | spread(cell[1]) << 1U | spread(cell[2]);
  codes[i] = curve == Curve::kHilbert ? from_gray(code) : code;
  ids[i] = i;
}

__global__ void put_in_order(Cloud cloud, const unsigned* codes, const int* ids, float4* sorted,
                             Survey* survey) {
  const int i = blockIdx.x * kThreads + threadIdx.x;
  if (i >= cloud.count) {
    if (i < ceil_div(cloud.count, kLeaf) * kLeaf) sorted[i] = {NAN, NAN, NAN, 0};
    return;
  }
  const float4 point = sorted[i] = record(cloud, ids[i]);
  if (i < kCrowd || codes[i] != codes[i - kCrowd]) return;
  const float4 other = record(cloud, ids[i - kCrowd]);
  if (point.x != other.x || point.y != other.y || point.z != other.z) survey->crowded = 1;
}

__global__ void box_leaves(const float4* points, int leaves, Box* boxes) {
  const int i = blockIdx.x * kThreads + threadIdx.x;
  if (i >= leaves) return;
  Box box;
#pragma unroll
  for (int k = 0; k < kLeaf; ++k) {
    const float4 point = points[i * kLeaf + k];
    box.include(point.x, point.y, point.z);
  }
  boxes[i] = box;
}

__global__ void box_nodes(const Box* children, int count, Box* boxes) {
  const int i = blockIdx.x * kThreads + threadIdx.x;
  if (i * kArity >= count) return;
  Box box;
#pragma unroll
  for (int k = 0; k < kArity; ++k) box.include(children[min(i * kArity + k, count - 1)]);
  boxes[i] = box;
}

int nodes_on(int level, int count) {
  return static_cast<int>(ceil_div(count, std::int64_t{kLeaf} << (kArityBits * level)));
}

}  // namespace

CurveOrder::CurveOrder(Curve curve, const float* records, int stride, int count, Bind& bind)
    : curve_(curve),
      cloud_{records, stride, count},
      survey_(bind.scratch<Survey>(1)),
      codes_{bind.scratch<unsigned>(count), bind.scratch<unsigned>(count)},
      ids_{bind.scratch<int>(count), bind.scratch<int>(count)},
      sorted_(bind.scratch<float4>(ceil_div(count, kLeaf) * kLeaf)),
      sorter_(count, bind) {}

void CurveOrder::enqueue(Stream stream) const {
  if (cloud_.count == 0) return;
  const unsigned blocks = blocks_for(cloud_.count, kThreads);
  unsigned* codes[] = {codes_[0], codes_[1]};
  int* ids[] = {ids_[0], ids_[1]};
  ASSAY_CUDA(cudaMemsetAsync(survey_, 0, sizeof *survey_, stream));
  find_box<<<std::min(blocks, kSurveyBlocks), kThreads, 0, stream>>>(cloud_, survey_);
  encode<<<blocks, kThreads, 0, stream>>>(curve_, cloud_, survey_, codes[0], ids[0]);
  sorter_.by_code(codes, ids, 3 * kAxisBits, stream);
  put_in_order<<<blocks, kThreads, 0, stream>>>(cloud_, codes[0], ids[0], sorted_, survey_);
  // One far point squeezes the rest into a few codes, and no number of bits is always enough.
  if (read_back(&survey_->crowded, stream) != 0) sorter_.by_exact_morton_order(sorted_, stream);
}

TreeBuilder::TreeBuilder(Curve curve, const Aos& p, Bind& bind)
    : order_(curve, reinterpret_cast<const float*>(p.points), 3, p.count, bind),
      tree_{order_.sorted(), p.count, 0, {}} {
  while (nodes_on(tree_.top, p.count) > kArity) ++tree_.top;
  for (int level = 0; level <= tree_.top; ++level) {
    tree_.levels[level] = bind.scratch<Box>(nodes_on(level, p.count));
  }
}

void TreeBuilder::enqueue(Stream stream) const {
  order_.enqueue(stream);
  const int leaves = nodes_on(0, tree_.count);
  box_leaves<<<blocks_for(leaves, kThreads), kThreads, 0, stream>>>(tree_.points, leaves,
                                                                    tree_.levels[0]);
  for (int level = 1; level <= tree_.top; ++level) {
    box_nodes<<<blocks_for(nodes_on(level, tree_.count), kThreads), kThreads, 0, stream>>>(
        tree_.levels[level - 1], nodes_on(level - 1, tree_.count), tree_.levels[level]);
  }
}

}  // namespace assay::radius_search
