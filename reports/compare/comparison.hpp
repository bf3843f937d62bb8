// Whether each case got better or worse between two runs.
//
// Samples of one process agree far better than two processes do, so the unit of evidence is one
// process's median. Runs that took their samples in turn, in one process, give pairs of samples.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "results/series.hpp"
#include "results/stats.hpp"

namespace assay {

// The worst first, as the reports list them.
enum class Change : std::uint8_t {
  kBroken,
  kSlower,
  kMissing,
  kIncomparable,
  kInconclusive,
  kFaster,
  kFixed,
  kNew,
  kSame
};

std::string_view change_name(Change change);  // "slower"
constexpr bool fails_gate(Change change) { return change <= Change::kIncomparable; }

constexpr double kDefaultThreshold = 0.03;
constexpr double kDefaultPairedThreshold = 0.005;

struct CompareOptions {
  std::optional<double> threshold;  // without one, the default that suits the evidence
  bool across_devices = false;
  std::vector<std::string> selectors;  // none selects every case
};

// A case on one side. It points into that side's series.
struct Measurement {
  const CaseResult* result = nullptr;  // null where the side lacks the case
  std::vector<double> medians_s;       // empty where it was not timed
  std::vector<double> busy_s;          // the kernel time of each process that has one

  // The medians of those.
  std::optional<double> time_s() const;
  std::optional<double> kernel_time_s() const;
};

// What the times of two sides say.
struct Evidence {
  Change change = Change::kSame;
  std::string reason;
  std::optional<double> relative;  // NEW's time over OLD's, less 1
  std::optional<Interval> bounds;  // of that, each one-sided
  std::size_t pairs = 0;           // of samples, where those are the evidence
};

// Where a change of the time comes from.
enum class Cause : std::uint8_t { kUnknown, kKernels, kGaps, kBoth };

struct ComparedCase : Evidence {
  std::string id;
  Measurement before;
  Measurement after;
  std::optional<double> kernel_relative;  // as `relative`, of the kernel time
  Cause cause = Cause::kUnknown;
  bool error_grew = false;         // tenfold or more
  std::vector<std::string> notes;  // those two in words, and what else differs
};

struct Comparison {
  const Series* before = nullptr;
  const Series* after = nullptr;
  double threshold = 0;
  bool paired = false;              // both sides have the same kPairingDetail
  std::vector<ComparedCase> cases;  // by Change, then in the order of the files
  std::int64_t left_out = 0;        // cases that are timed on neither side and did not fail in NEW

  bool validated() const { return before->validated && after->validated; }
  bool compared_nothing() const;
  bool passes() const;
};

// Throws InputError for different devices, and for a selector that matches nothing.
Comparison compare_series(const Series& before, const Series& after, const CompareOptions& options);

// "3%" or "0.03". Throws InputError for anything else.
double parse_threshold(std::string_view text);

}  // namespace assay
