// radius_search: for each sphere, the indices of all points in it or on it, as compressed rows.
#include <algorithm>

#include <fmt/format.h>
#include "assay/helpers.hpp"
#include "assay/register.hpp"
#include "clouds.hpp"
#include "pairs.hpp"

namespace assay::radius_search {
namespace {

constexpr double kMaxCount = 0x1p30;

Param queries_param() {
  Param param = integer_param("queries", 0, "number of spheres", 0, kMaxCount);
  param.follows = "count";
  return param;
}

// Other indices in other rows, but as many, so that they fit the real input's output.
void decoy(Workload& workload) {
  for (const auto& [name, width] : {std::pair("points", 3), std::pair("spheres", 4)}) {
    const auto values = workload.input<float>(name);
    if (!values.empty()) std::ranges::rotate(values, values.begin() + width);
  }
}

Work work(const Params& params) {
  return {.items = {{"queries", params.real("queries")}, {"results", params.real("results")}}};
}

std::string show(const Workload&, const Arrays& outputs) {
  constexpr std::int64_t kMostShown = 200;
  const auto offsets = outputs.at("offsets").as<std::int64_t>();
  const auto indices = outputs.at("indices").as<std::int32_t>();
  std::string text = counted(std::ssize(indices), "pair");
  if (std::ssize(indices) > kMostShown || !std::ranges::is_sorted(offsets) || offsets[0] != 0 ||
      offsets.back() != std::ssize(indices)) {
    return text + "\n";
  }
  text += " of query and point:\n";
  for (std::size_t query = 0; query + 1 < offsets.size(); ++query) {
    std::vector<std::int32_t> row(indices.begin() + offsets[query],
                                  indices.begin() + offsets[query + 1]);
    std::ranges::sort(row);
    for (const std::int32_t point : row) {
      text += fmt::format("({}, {}){}", query, point, point == row.back() ? "\n" : " ");
    }
  }
  return text;
}

std::vector<std::string> awkward() {
  return {
      // Either side of a leaf, a node, a warp, a block and a tile; then primes.
      "count=0,1,2,3,7,8,9,31,32,33,127,128,129,255,256,257,511,512,513,1023,1024,1025,20011",
      "count=0,1,1031 queries=0,1,33,2053",
      "count=4099 cloud=uniform,shell,clustered,outlier,plane,line radii=equal,mixed,one_huge",
      "count=50000 queries=1 cloud=equal",
      "count=600 cloud=equal neighbors=0,10",
      // Rows either side of a stash, alone and side by side.
      "count=15,16,17,31,32,33 cloud=equal",
      "count=4099 neighbors=32",
      "count=50021 cloud=outlier,line",
      "count=20011 cloud=far radius=0.01",
      "count=121,1031 cloud=halving radius=1e-30,1e-9,0.25",
      "count=4099 cloud=lattice radius=1,2,3",
      "count=4099 cloud=uniform,lattice neighbors=0,300",
      "count=1031 radius=1e4",
      // Warps that share their points, beside warps that do not.
      "count=4099 cloud=clustered,line neighbors=200 radii=equal,mixed",
  };
}

Suites suites() {
  return {
      .smoke = {.gpu = {"count=1031"}},
      .standard = {.gpu = {"count=1e4,1e6,1e7", "count=1e6 cloud=shell,clustered",
                           "count=1e6 radii=mixed"},
                   .cpu = {"count=1e4,1e5", "count=1e5 cloud=shell,clustered",
                           "count=1e5 radii=mixed"}},
      // The last has more than 2^31 results.
      .full = {.gpu = {"count=1e3,1e4,1e5,1e6,1e7",
                       "count=1e6 cloud=shell,clustered,outlier,plane,line",
                       "count=1e6 radii=mixed,one_huge", "count=1e6 cloud=far radius=0.01",
                       "count=50000 queries=1 cloud=equal", "count=46400 cloud=equal"},
               .cpu = {"count=1e3,1e4,1e5,3e5",
                       "count=1e5 cloud=shell,clustered,outlier,plane,line",
                       "count=1e5 radii=mixed,one_huge"}},
      .awkward = {.gpu = awkward()},
      .sanitized = {.gpu = {"count=0,1,9,300", "count=129 queries=0,33",
                            "count=600 cloud=outlier radii=one_huge", "count=200 cloud=far,equal"}},
  };
}

const Register problem{Problem{
    .name = "radius_search",
    .about = "all points within each sphere: brute force, a tree and a grid",
    .params = {integer_param("count", 10000, "number of points", 0, kMaxCount), queries_param(),
               real_param("neighbors", 10, "that a generated radius holds in a uniform cloud", 0,
                          1e12),
               choice_param("cloud", cloud_names(), "the generated points"),
               choice_param("radii", {"equal", "mixed", "one_huge"}, "the generated radii"),
               real_param("radius", 0,
                          "for input that has none; in a generated cloud, 0 goes by neighbors", 0,
                          1e30)},
    .arrays = {{"points", Role::kIn, DType::kFloat32, {"count", 3}},
               {"spheres", Role::kIn, DType::kFloat32, {"queries", 4}},
               {"offsets", Role::kOut, DType::kInt64, {Dim("queries", 1)}},
               {"indices", Role::kOut, DType::kInt32, {Dim::late("results")}}},
    .solve = solve,
    .work = work,
    .generate = generate_cloud,
    .admit = admit_cloud,
    .caution = coarse_spacing,
    .decoy = decoy,
    .judge = judge,
    .solve_bytes = [](const Params& params) { return 32 * params.real("count"); },
    .table = {.columns = {"x", "y", "z", "r"},
              .optional_columns = 1,
              .aliases = {{"radius", "r"}},
              .adopt = adopt_cloud},
    .simulation = {.show = show},
    .suites = suites(),
}};

}  // namespace
}  // namespace assay::radius_search
