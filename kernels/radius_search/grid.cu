// Points and queries sorted into cells about one radius wide; a query reads nine runs of points.
//
// There is no tree to walk, and the sort is by counting. A cell's side follows the typical radius,
// so it declines where the largest is over 16 times that, or where a cell is very crowded. Cells
// that are finer along x gain about 3% at most, and lose where they wrap. Equal radii are searched
// by cell_search.cuh, and unequal ones by dealt_search.cuh.
#include <algorithm>

#include "cell_search.cuh"
#include "logged_rows.cuh"

namespace assay::radius_search::grid {
namespace {

// The rest is the L1's.
constexpr int kSharedMemoryPercent = 85;
// Past this many queries, trails would take gigabytes, whether or not the cloud is dense.
constexpr int kMostForTrails = 1 << 21;

Trails trails_for(const Aos& p, Bind& bind) {
  const std::int64_t warps = std::int64_t{blocks_for(p.queries, kSearchThreads)} * kSearchWarps;
  const int capacity = p.queries <= kMostForTrails ? Trails::kMostBatches : 0;
  return {capacity, bind.scratch<Batch>(warps * capacity), bind.scratch<int>(warps)};
}

Launch prepare(const Aos& p, Bind& bind) {
  ASSAY_CUDA(cudaFuncSetAttribute(count_and_stash<CellSearch, CellTuning>,
                                  cudaFuncAttributePreferredSharedMemoryCarveout,
                                  kSharedMemoryPercent));
  const bool may_log = p.queries <= LoggedCloud::kMostQueries;
  return [may_log, sorter = CellSorter(p, bind), rows = StashedRows(p, bind),
          trails = trails_for(p, bind),
          places = bind.scratch<int>(may_log ? p.queries : 0)](Stream stream) {
    const SortedCloud& cloud = sorter.cloud();
    {
      const Phase phase("build");
      sorter.enqueue_survey(empty_mailbox(), stream);
      sorter.enqueue_sort(stream);
    }
    const Phase phase("query");
    const bool are_radii_unequal = await_mail(stream) != 0;
    const std::int64_t results =
        are_radii_unequal && may_log
            ? rows.write_by(count_and_log, fill_from_log, LoggedCloud{cloud, places}, stream)
            : rows.write(CellSearch{cloud, trails}, stream, CellTuning{});
    if (results > 0) return;
    const auto refusal = static_cast<Refusal>(read_back(&cloud.survey->refusal, stream));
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
