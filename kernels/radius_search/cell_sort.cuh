// The build of `grid`: choosing the cells, and sorting points and queries into them by counting.
#pragma once

#include <optional>

#include "assay/layouts/radius_search.hpp"
#include "cells.cuh"
#include "device_wide.hpp"

namespace assay::radius_search::grid {

enum class Refusal : std::uint8_t { kNone, kTooWide, kTooCrowded };

// All zero bytes at the start of a launch.
struct Survey {
  SharedBox box;
  float log_radii;     // summed over those that are not 0
  float radius_count;  // how many those are
  int unequal;         // whether any radius differs from the first
  int largest;         // the bits of the largest
  int apart;           // whether any query is not at the point of the same index
  unsigned arrived;
  int refusal;  // a Refusal
  Cells cells;
  int dense;  // whether any cell holds many points
};

// The items are the points and then the queries, whose table follows the points' own. Where the
// queries all sit on the points, the points' order serves them too, and the points get both tables.
struct SortedCloud {
  const Point* points;
  const Sphere* spheres;
  int count;
  int queries;
  int table_size;

  int* starts;  // a count for each cell, and then their exclusive sums
  Survey* survey;
  float4* items;  // in the order of their cells
};

class CellSorter {
 public:
  CellSorter(const Aos& p, Bind& bind);
  // `unequal` gets a copy of that field, and may be the host's.
  void enqueue_survey(int* unequal, Stream stream) const;
  void enqueue_sort(Stream stream) const;  // after the survey
  const SortedCloud& cloud() const { return cloud_; }

 private:
  // A first, coarse sort of a large cloud.
  struct Slabs {
    int shift;  // from a cell to its slab
    unsigned blocks;
    int* starts;  // by slab, and then by block
    float4* items;
    Scanner<int> scanner;
  };

  SortedCloud cloud_;
  int* ranks_;  // each item's place in its cell
  Scanner<int> scanner_;
  std::optional<Slabs> slabs_;
};

}  // namespace assay::radius_search::grid
