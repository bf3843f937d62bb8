#include "run/wall_time.hpp"

#include <vector>

#include "core/text.hpp"

namespace assay {
namespace {

std::string part_of(std::string_view activity) {
  if (activity.empty()) return "";
  if (activity.ends_with("making the input")) return "input";
  if (activity.starts_with("solving the")) return "reference";
  if (activity.ends_with("being judged")) return "judging";
  const bool launches = activity.ends_with("launch") || activity.ends_with("timing") ||
                        activity.ends_with("being traced");
  return launches ? "timing" : "preparing";
}

}  // namespace

void WallTime::begin(std::string_view activity) {
  seconds_[part_] += clock_.seconds();
  part_ = part_of(activity);
  clock_ = {};
}

std::string WallTime::text() const {
  std::vector<std::string> parts;
  for (const std::string part : {"input", "reference", "preparing", "judging", "timing"}) {
    if (seconds_.contains(part)) parts.push_back(part + " " + format_seconds(seconds_.at(part)));
  }
  return join(parts, ", ");
}

}  // namespace assay
