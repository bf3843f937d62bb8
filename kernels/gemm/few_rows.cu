// split_k on the transpose of c, for an a of a few rows, as when a language model decodes.
//
// A warpgroup's product always has 64 rows, but may be as narrow as 16 columns. With b as its rows
// and a as its columns, the stages hold no padding, so more of b is under way at once: reading b is
// all that takes time here. It loses where a has many rows, since c is transposed on its way out.
#include "plans.cuh"
#include "tiles.cuh"

namespace assay::gemm::few_rows {
namespace {

std::string declines(const Params& params) { return unless_few_rows(params, kFewRows); }

Launch prepare(const Matrices& p, Bind&) {
  return quickest_launch(p, {Rung::kFewRows}, split_k::launch_of);
}

const Register variant{{.name = "few_rows",
                        .idea = "the rows of a as the narrow side of each product",
                        .accuracy = "f32",
                        .tuned = false,
                        .declines = declines},
                       prepare};

}  // namespace
}  // namespace assay::gemm::few_rows
