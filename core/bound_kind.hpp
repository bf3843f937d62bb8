// The words for a case's bound and class.
#pragma once

#include <algorithm>
#include <array>
#include <string>

#include "core/workload.hpp"

namespace assay {

// As CaseResult::bound_kind.
inline std::string bound_kind_of(const Problem& problem, const Expected& expected) {
  if (!expected.plain_tolerance.empty()) return "plain";
  if (expected.bounds.empty() && !problem.judge) return "exact";
  constexpr std::array kNames{"stated", "worst-case", "statistical", "calibrated"};
  return kNames.at(static_cast<std::size_t>(expected.kind));
}

// Stands for the default class where no array is floating.
constexpr const char* kIntegerClass = "int";

inline std::string class_name(const Problem& problem, const Accuracy& accuracy,
                              const Params& params) {
  const bool integers =
      !problem.arrays.empty() && std::ranges::none_of(problem.arrays, [&](const ArraySpec& spec) {
        return is_floating(array_dtype(spec, params));
      });
  return integers && accuracy.name == "f32" ? kIntegerClass : accuracy.name;
}

}  // namespace assay
