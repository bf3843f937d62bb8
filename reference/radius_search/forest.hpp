// The points of radius_search in nanoflann's k-d trees, in double.
//
// nanoflann builds on one thread, and reaches each point through an index. So a large cloud is
// first cut into parts that lie apart, each of which fits a cache and gets a tree of its own.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

namespace assay::radius_search {

// The rows of some queries, back to back.
struct Rows {
  std::vector<std::int32_t> indices;
  std::int64_t just_outside = 0;  // pairs in the band that a variant may add
};

class Forest {
 public:
  explicit Forest(std::span<const float> points);
  Forest(const Forest&) = delete;
  Forest& operator=(const Forest&) = delete;
  ~Forest();

  // Adds the row of one sphere, in any order, and returns its length.
  std::int64_t append(const float* sphere, Rows& rows) const;

 private:
  struct Site;
  struct Part;

  std::vector<Site> sites_;
  std::vector<std::unique_ptr<Part>> parts_;
};

}  // namespace assay::radius_search
