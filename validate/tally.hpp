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

  constexpr void include(const IndexRange& other) {
    first = std::min(first, other.first);
    last = std::max(last, other.last);
  }
};

// Where a piece lies in its output: in runs of equal length, a stride apart.
struct Place {
  std::int64_t width = 1;  // of the output's last axis
  std::int64_t run = kMaxElements;
  std::int64_t stride = 0;
  std::int64_t offset = 0;

  constexpr std::int64_t of(std::int64_t index) const {
    return index / run * stride + offset + index % run;
  }
};

// Rows and columns are the output's, and other indices the piece's.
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

  constexpr void note(std::int64_t index, double used, const Place& place) {
    if (used > worst_used) {
      worst_used = used;
      worst_index = index;
    }
    if (used <= 1) return;
    ++bad;
    const std::int64_t at = place.of(index);
    rows.include({at / place.width, at / place.width});
    columns.include({at % place.width, at % place.width});
  }

  constexpr void merge(const Tally& other) {
    if (other.worst_used > worst_used ||
        (other.worst_used == worst_used && other.worst_index < worst_index)) {
      worst_used = other.worst_used;
      worst_index = other.worst_index;
    }
    max_abs_error = std::max(max_abs_error, other.max_abs_error);
    max_ulp_error = std::max(max_ulp_error, other.max_ulp_error);
    largest_value = std::max(largest_value, other.largest_value);
    widest_around_zero = std::max(widest_around_zero, other.widest_around_zero);
    zeros_fail |= other.zeros_fail;
    bad += other.bad;
    bad_at_best += other.bad_at_best;
    free += other.free;
    rows.include(other.rows);
    columns.include(other.columns);
    unwritten.include(other.unwritten);
    negative.include(other.negative);
  }
};

// Elements of one output that are judged together. Floating ones may be on the GPU, all as float64.
struct Piece {
  Array output;  // of any type
  Array values;
  Array bounds;  // empty for integers that must match
  Array or_nan;  // as in Expected; may be empty
  Place place;
  bool unknown_may_be_nan = false;  // whether an infinite bound allows NaN and infinity too
};

// `type` is the output's declared one.
Tally tally_piece(const Piece& piece, DType type);

inline std::int64_t row_width(const Shape& shape) { return shape.empty() ? 1 : shape.back(); }
// Long double holds every int64.
long double exact_element(const Array& array, std::int64_t index);

}  // namespace assay
