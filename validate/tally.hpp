// One pass over an output, against its values and bounds.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <string>

#include "assay/problem.hpp"

namespace assay {

struct IndexRange {
  std::int64_t first = std::numeric_limits<std::int64_t>::max();
  std::int64_t last = -1;

  void include(const IndexRange& other) {
    first = std::min(first, other.first);
    last = std::max(last, other.last);
  }
};

struct Tally {
  double worst_used = 0;
  std::int64_t worst_index = 0;
  double max_abs_error = 0;
  double max_ulp_error = 0;

  std::int64_t bad = 0;
  std::int64_t bad_at_best = 0;  // of those, the ones that are the right value, rounded
  IndexRange rows;               // of the bad elements; a row is one run along the last axis
  IndexRange columns;

  // These are about the reference alone.
  double largest_value = 0;
  double widest_around_zero = 0;  // the widest bound that takes in 0
  bool zeros_fail = false;
  std::int64_t free = 0;  // elements that may hold anything
  IndexRange unwritten;   // without a value or a bound
  IndexRange negative;    // bounds

  void note(std::int64_t index, double used, std::int64_t width);
  void merge(const Tally& other);
};

// `type` is the declared one. `output` may have any, and must have the values' shape.
Tally tally_output(const Expected& expected, const std::string& name, DType type,
                   const Array& output);

// The length of the last axis.
std::int64_t row_width(const Array& array);
// Long double holds every int64.
long double exact_element(const Array& array, std::int64_t index);

}  // namespace assay
