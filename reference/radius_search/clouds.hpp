// The inputs of radius_search: generated clouds, and the user's own.
#pragma once

#include <string>
#include <vector>

#include "assay/problem.hpp"

namespace assay::radius_search {

std::vector<std::string> cloud_names();
void generate_cloud(Workload& workload, Rng& rng);

// From x y z [r], where every point is a query.
void adopt_cloud(const Array& table, Workload& workload);
void admit_cloud(const Workload& workload);
// Says so if float32 spaces the coordinates widely beside the radius.
std::string coarse_spacing(const Workload& workload);

}  // namespace assay::radius_search
