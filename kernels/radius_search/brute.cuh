// What the two searches of every pair share.
#pragma once

#include <string>

#include "rows.cuh"

namespace assay::radius_search {

struct Unsorted {
  __device__ Query query(int slot) const {
    return {{centres.x[slot], centres.y[slot], centres.z[slot], radii[slot]}, slot};
  }

  Coordinates points;
  int count;
  Coordinates centres;
  const float* radii;
};

template <class Search>
Launch prepare_brute(const Soa& p, Bind& bind) {
  return [&p, rows = Rows(p, bind)](Stream stream) {
    const Phase phase("query");
    rows.write(Search{{p.points, p.count, p.centres, p.radii}}, stream);
  };
}

inline std::string too_many_pairs(const Params& params) {
  const bool slow =
      params.real("count") * params.real("queries") > 2e10 || params.real("count") > 1e6;
  return slow ? "too many pairs to test every one" : "";
}

}  // namespace assay::radius_search
