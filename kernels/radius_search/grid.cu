// Points and queries sorted into cells about one radius wide; a query reads nine runs of points.
//
// There is no tree to walk, and the sort is by counting. A cell's side is the typical radius, so it
// declines where the largest is over 16 times that, or where a cell is very crowded. Cells that
// are finer along x gain about 3% at most, and lose where they wrap.
#include <algorithm>

#include "cell_search.cuh"

namespace assay::radius_search::grid {
namespace {

// With all of it the L1 has too little left for wide spheres, whose count takes a sixth longer.
constexpr int kSharedMemoryPercent = 85;

Launch prepare(const Aos& p, Bind& bind) {
  ASSAY_CUDA(cudaFuncSetAttribute(count_and_stash<CellSearch, CellTuning>,
                                  cudaFuncAttributePreferredSharedMemoryCarveout,
                                  kSharedMemoryPercent));
  return [sorter = CellSorter(p, bind), rows = StashedRows(p, bind)](Stream stream) {
    {
      const Phase phase("build");
      sorter.enqueue(stream);
      enqueue_radius_groups(sorter.cloud(), stream);
    }
    const Phase phase("query");
    if (rows.write(CellSearch{sorter.cloud()}, stream, CellTuning{}) > 0) return;
    const auto refusal = static_cast<Refusal>(read_back(&sorter.cloud().survey->refusal, stream));
    if (refusal == Refusal::kTooWide)
      throw Unsupported("a radius is over 16 times the typical one, which is slow on a grid");
    if (refusal == Refusal::kTooCrowded)
      throw Unsupported("over 32768 points share a cell, which is slow on a grid");
  };
}

std::string declines(const Params& params) {
  const bool large = std::max(params.real("count"), params.real("queries")) >= 0x1p30;
  return large ? "its tables are indexed by 32-bit integers" : "";
}

const Register variant{{.name = "grid",
                        .idea = "points and queries sorted into cells one radius wide",
                        .accuracy = "f32",
                        .tuned = true,
                        .declines = declines},
                       prepare};

}  // namespace
}  // namespace assay::radius_search::grid
