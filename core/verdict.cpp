#include "assay/verdict.hpp"

#include <algorithm>
#include <array>

namespace assay {
namespace {

// In the order of Status.
constexpr std::array<std::string_view, 6> kNames{"pass",    "wrong",    "crashed",
                                                 "timeout", "unjudged", "skipped"};

}  // namespace

std::string_view status_name(Status status) { return kNames.at(static_cast<std::size_t>(status)); }

std::optional<Status> status_named(std::string_view name) {
  const auto* found = std::ranges::find(kNames, name);
  if (found == kNames.end()) return std::nullopt;
  return static_cast<Status>(found - kNames.begin());
}

Verdict combined(const Verdict& first, const Verdict& second) {
  Verdict result = first.status == Status::kPass ? second : first;
  result.bound_used = std::max(first.bound_used, second.bound_used);
  result.max_abs_error = std::max(first.max_abs_error, second.max_abs_error);
  result.max_ulp_error = std::max(first.max_ulp_error, second.max_ulp_error);
  result.unchecked = std::max(first.unchecked, second.unchecked);
  return result;
}

}  // namespace assay
