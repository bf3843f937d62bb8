#include "run/wall_time.hpp"

#include <array>
#include <vector>

#include "base/text.hpp"

namespace assay {
void WallTime::begin(std::optional<Activity> activity) {
  // In the order of the activities.
  constexpr std::array kParts{"preparing", "input",  "reference", "preparing",
                              "timing",    "timing", "judging",   "probing"};
  seconds_[part_] += clock_.seconds();
  part_ = activity ? kParts.at(static_cast<std::size_t>(*activity)) : "";
  clock_ = {};
}

std::string WallTime::text() const {
  std::vector<std::string> parts;
  for (const std::string part :
       {"input", "reference", "preparing", "judging", "timing", "probing"}) {
    if (seconds_.contains(part)) parts.push_back(part + " " + format_seconds(seconds_.at(part)));
  }
  return join(parts, ", ");
}

}  // namespace assay
