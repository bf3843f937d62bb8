// A bound for long sums in float32.
//
// The worst error of a sum grows with its length K, and real errors with the root of K. At K =
// 8,192 the worst case lets a dropped term pass. So this takes the smaller of the worst case and a
// statistical error, which assumes that the terms come in no adversarial order. Many equal terms of
// one sign, added one by one, break that assumption; bound those with TrackedSum.
#pragma once

#include "assay/bounds.hpp"

namespace assay {

enum class Adder : std::uint8_t {
  kFloat32,      // additions that round to nearest
  kTensorCores,  // they truncate, so that their errors do not cancel
  kTf32,         // tensor cores that first cut float32 operands to 11 bits
};

// What a bound needs to know about a sum of products, or of numbers.
struct SumOfTerms {
  double count = 0;
  double sum = 0;
  double root_of_squares = 0;  // of the terms
  // The sum of their absolute values. If it is not known, this one never falls short of it.
  double magnitude = std::sqrt(count) * root_of_squares;

  // In any order, the rounding of each product included.
  Tracked<float> tracked(Adder adder) const;
};

class StatisticalSum {
 public:
  explicit StatisticalSum(Adder adder = Adder::kFloat32) : adder_(adder) {}

  // The errors that the terms bring along add up in full, since they may share a cause.
  void add(Tracked<float> term) {
    inherited_.add(term);
    count_ += 1;
    squares_ += term.value * term.value;
    magnitude_ += std::abs(term.value);
  }
  Tracked<float> total() const;

 private:
  Adder adder_;
  TrackedSum<float> inherited_{0};
  double count_ = 0;
  double squares_ = 0;
  double magnitude_ = 0;
};

// Of two ranges of exact numbers, such as rows of the inputs.
template <class Left, class Right>
Tracked<float> statistical_dot(const Left& left, const Right& right,
                               Adder adder = Adder::kFloat32) {
  StatisticalSum sum(adder);
  auto other = std::begin(right);
  for (const auto& one : left) sum.add(static_cast<double>(one) * static_cast<double>(*other++));
  return sum.total();
}

}  // namespace assay
