#include "core/families.hpp"

#include <algorithm>

#include "assay/error.hpp"
#include "base/format.hpp"
#include "base/text.hpp"

namespace assay {

Family family_named(std::string_view name) {
  const auto* found = std::ranges::find(kFamilyNames, name);
  if (found == kFamilyNames.end())
    throw InputError(fmt::format("'{}' is no family of probes", excerpt(name)));
  return static_cast<Family>(found - kFamilyNames.begin());
}

std::string_view excuse_for(Family family, const std::vector<std::string>& assumes) {
  // A NaN is not finite, and a huge array has another size.
  Family wider = family;
  if (family == Family::kNan) wider = Family::kInfinities;
  if (family == Family::kHuge) wider = Family::kSizes;
  for (const Family one : {family, wider}) {
    if (std::ranges::count(assumes, assumption_for(one)) > 0) return assumption_for(one);
  }
  return "";
}

void check_assumptions(const std::vector<std::string>& assumes) {
  std::vector<std::string> known(kAssumptions.begin(), kAssumptions.end());
  std::erase(known, "");
  for (const std::string& word : assumes) {
    if (std::ranges::count(known, word) == 0) {
      throw InputError(fmt::format("it assumes '{}', and the assumptions are {}", excerpt(word),
                                   join(known, ", ")));
    }
  }
}

}  // namespace assay
