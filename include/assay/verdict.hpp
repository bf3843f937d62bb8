// What the checks say about a case.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace assay {

enum class Status : std::uint8_t { kPass, kWrong, kCrashed, kTimeout, kUnjudged, kSkipped };

std::string_view status_name(Status status);  // as in results.json: "pass"
std::optional<Status> status_named(std::string_view name);

// Whether a case with this status makes a command exit 1.
constexpr bool is_failure(Status status) {
  return status != Status::kPass && status != Status::kSkipped;
}

struct Verdict {
  Status status = Status::kPass;
  std::string reason;  // for every status but kPass
  // The largest error over its bound; infinite for a NaN or a miss where no error is allowed.
  double bound_used = 0;
  double max_abs_error = 0;
  double max_ulp_error = 0;
  std::int64_t unchecked = 0;  // elements whose bound is too wide to say anything
};

// The status and reason of the first that did not pass, with the larger of each error.
Verdict combined(const Verdict& first, const Verdict& second);

}  // namespace assay
