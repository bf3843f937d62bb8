// A work model between processes and languages.
#pragma once

#include "assay/work.hpp"
#include "formats/json.hpp"

namespace assay {

// NOLINTBEGIN(misc-use-internal-linkage): the macro declares them inline
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Items, unit, count)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Work, items, bytes, fp32_instructions, fp64_instructions, flops,
                                   per, unit_flops)
// NOLINTEND(misc-use-internal-linkage)

inline Json work_to_json(const Work& work) { return nlohmann::json(work); }
inline Work work_from_json(const Json& json) { return nlohmann::json(json).get<Work>(); }

}  // namespace assay
