// Rows are compared as sets. They may differ from the reference's only by pairs in the band.
#include <algorithm>
#include <iterator>
#include <vector>

#include <fmt/format.h>
#include "assay/error.hpp"
#include "assay/helpers.hpp"
#include "assay/rng.hpp"
#include "pairs.hpp"

namespace assay::radius_search {
namespace {

struct Compressed {
  std::span<const std::int64_t> offsets;
  std::span<const std::int32_t> indices;

  std::span<const std::int32_t> row(std::int64_t query) const {
    return indices.subspan(offsets[query], offsets[query + 1] - offsets[query]);
  }
};

struct Finding {
  double band_used = 0;
  std::int64_t query = 0;
  std::string fault;
};

// Why the offsets do not divide the indices into rows; empty if they do.
std::string malformed(const Compressed& got) {
  if (got.offsets[0] != 0) return fmt::format("offsets[0] is {}, expected 0", got.offsets[0]);
  if (const auto drop = std::ranges::is_sorted_until(got.offsets); drop != got.offsets.end()) {
    return fmt::format("offsets[{}] is {}, less than the {} before it", drop - got.offsets.begin(),
                       *drop, *(drop - 1));
  }
  if (got.offsets.back() == std::ssize(got.indices)) return "";
  return fmt::format("the offsets end at {}, and indices has {}", got.offsets.back(),
                     counted(std::ssize(got.indices), "element"));
}

// 64 bits, the same in any order. Sorting every row to compare it takes several times as long.
std::uint64_t digest_of(std::span<const std::int32_t> row) {
  std::uint64_t sum = row.size();
  for (const std::int32_t index : row) sum += Rng(static_cast<std::uint32_t>(index)).next();
  return sum;
}

// `row` is sorted, and is not the reference's.
Finding examine_row(const Workload& workload, std::int64_t query, std::span<const std::int32_t> row,
                    std::span<const std::int32_t> wanted) {
  const auto points = workload.input<float>("points");
  if (!row.empty() && (row.front() < 0 || row.back() >= std::ssize(points) / 3)) {
    const std::int32_t index = row.front() < 0 ? row.front() : row.back();
    return {
        HUGE_VAL, query,
        fmt::format("holds {}, which is no point's index{}", index,
                    index == -1 ? " (poison: never written, or written on another stream)" : "")};
  }
  if (const auto twice = std::ranges::adjacent_find(row); twice != row.end()) {
    return {HUGE_VAL, query, fmt::format("holds point {} more than once", *twice)};
  }
  std::vector<std::int32_t> differing;
  std::ranges::set_symmetric_difference(row, wanted, std::back_inserter(differing));
  const float* sphere = &workload.input<float>("spheres")[4 * query];
  const auto pair_with = [&](std::int64_t point) { return Pair(sphere, &points[3 * point]); };
  const std::int32_t worst = std::ranges::max(
      differing, {}, [&](std::int32_t point) { return pair_with(point).band_used(); });
  const Pair pair = pair_with(worst);
  return {pair.band_used(), query,
          fmt::format("{} point {}, at a distance of {:.9g} for a radius of {:.9g}",
                      pair.inside() ? "lacks" : "holds", worst, pair.distance, pair.radius)};
}

Verdict judge_rows(const Workload& workload, const Compressed& wanted, const Compressed& got) {
  const std::int64_t queries = std::ssize(got.offsets) - 1;
  std::int64_t bad = 0;
  Finding worst;
#pragma omp parallel reduction(+ : bad)
  {
    std::vector<std::int32_t> row;
    Finding own;
#pragma omp for schedule(dynamic, 256) nowait
    for (std::int64_t query = 0; query < queries; ++query) {
      if (digest_of(got.row(query)) == digest_of(wanted.row(query))) continue;
      row.assign(got.row(query).begin(), got.row(query).end());
      std::ranges::sort(row);
      Finding finding = examine_row(workload, query, row, wanted.row(query));
      bad += finding.band_used > 1 ? 1 : 0;
      if (finding.band_used > own.band_used) own = std::move(finding);
    }
#pragma omp critical(assay_worst_row)
    if (std::pair(own.band_used, -own.query) > std::pair(worst.band_used, -worst.query))
      worst = own;
  }
  if (bad == 0) return {Status::kPass, "", worst.band_used};
  return {Status::kWrong,
          fmt::format("{} of {} wrong; the worst is that of query {}, which {}", bad,
                      counted(queries, "row"), worst.query, worst.fault),
          worst.band_used};
}

}  // namespace

Verdict judge(const Workload& workload, const Expected& expected, const Arrays& outputs) {
  Arrays typed;
  for (const auto& [name, wanted] : expected.values) {
    try {
      typed[name] = outputs.at(name).converted(wanted.dtype());
    } catch (const InputError& error) {
      return {Status::kWrong, fmt::format("in {}, {}", name, error.what()), HUGE_VAL};
    }
  }
  const auto rows_of = [](const Arrays& arrays) {
    return Compressed{arrays.at("offsets").as<std::int64_t>(),
                      arrays.at("indices").as<std::int32_t>()};
  };
  const std::string fault = malformed(rows_of(typed));
  if (!fault.empty()) return {Status::kWrong, fault, HUGE_VAL};
  return judge_rows(workload, rows_of(expected.values), rows_of(typed));
}

}  // namespace assay::radius_search
