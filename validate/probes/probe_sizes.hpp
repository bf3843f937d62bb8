// The sizes at which kernels break: the edges of tiles, vectors and grids.
#pragma once

#include <string>
#include <vector>

#include "core/prober.hpp"

namespace assay {

// The integer parameters that shape an array, but for the `pinned` ones.
std::vector<std::string> free_sizes(const Workload& given, const Params& pinned);
// Whether its `awkward` suite sets a size.
bool lists_its_sizes(const Problem& problem);

// Each of the `axes` at each edge, with the others cut down to what is cheap; then all at once.
std::vector<Probe> size_probes(const Workload& given, const std::vector<std::string>& axes,
                               const Prober& prober);
// Each of them at 0.
std::vector<Probe> empty_axis_probes(const Workload& given, const std::vector<std::string>& axes,
                                     const Prober& prober);

bool are_allowed(const Problem& problem, const Params& params);
// "rows is 3 and columns is 5".
std::string sizes_text(const Params& params, const std::vector<std::string>& axes);

}  // namespace assay
