// Help with writing a bound: numbers that carry the worst error of a kernel beside the true value.
//
//   const Tracked y = exp(Tracked(x) - largest) / sum.total();
//   output.set(i, y);
#pragma once

#include <cmath>
#include <cstdint>
#include <iterator>
#include <limits>
#include <span>
#include <string_view>

#include "core/problem.hpp"

namespace assay {

// `value` is computed in double. A kernel that does the same operations in Real, rounding each to
// nearest, is within `error` of it. Fusing a product and a sum only lessens the error.
template <class Real = float>
struct Tracked {
  static constexpr double kRoundoff = std::numeric_limits<Real>::epsilon() / 2;
  static constexpr double kUnderflow = std::numeric_limits<Real>::denorm_min();

  // A number that the kernel has exactly, such as an input. For a parameter, use rounded().
  Tracked(double exact = 0) : value(exact) {}
  Tracked(double true_value, double worst_error) : value(true_value), error(worst_error) {}

  // After `times` more roundings. A function that is good to k units in the last place takes 2k.
  Tracked rounded(double times = 1) const {
    return {value, error + times * (kRoundoff * (std::abs(value) + error) + kUnderflow)};
  }

  friend Tracked operator-(Tracked a) { return {-a.value, a.error}; }
  friend Tracked operator+(Tracked a, Tracked b) {
    return Tracked(a.value + b.value, a.error + b.error).rounded();
  }
  friend Tracked operator-(Tracked a, Tracked b) { return a + -b; }
  friend Tracked operator*(Tracked a, Tracked b) {
    const double inherited = (std::abs(a.value) + a.error) * b.error + std::abs(b.value) * a.error;
    return Tracked(a.value * b.value, inherited).rounded();
  }
  friend Tracked operator/(Tracked a, Tracked b) {
    const double quotient = a.value / b.value;
    const double least = std::abs(b.value) - b.error;
    return Tracked(quotient,
                   least > 0 ? (a.error + std::abs(quotient) * b.error) / least : HUGE_VAL)
        .rounded();
  }

  friend Tracked abs(Tracked a) { return {std::abs(a.value), a.error}; }
  friend Tracked max(Tracked a, Tracked b) {
    return {std::fmax(a.value, b.value), std::fmax(a.error, b.error)};
  }
  friend Tracked min(Tracked a, Tracked b) { return -max(-a, -b); }
  friend Tracked sqrt(Tracked a) {
    const double root = std::sqrt(a.value);
    const double below = root - std::sqrt(std::fmax(a.value - a.error, 0));
    return Tracked(root, std::fmax(below, std::sqrt(a.value + a.error) - root)).rounded();
  }

  // CUDA's library gives these to two units in the last place. Its intrinsics need more: rounded().
  friend Tracked exp(Tracked a) {
    const double power = std::exp(a.value);
    return Tracked(power, power > 0 ? power * std::expm1(a.error) : 0).rounded(4);
  }
  friend Tracked log(Tracked a) {
    return Tracked(std::log(a.value), -std::log1p(-std::fmin(a.error / a.value, 1))).rounded(4);
  }
  friend Tracked sin(Tracked a) { return Tracked(std::sin(a.value), a.error).rounded(4); }
  friend Tracked cos(Tracked a) { return Tracked(std::cos(a.value), a.error).rounded(4); }
  friend Tracked tanh(Tracked a) { return Tracked(std::tanh(a.value), a.error).rounded(4); }

  double value;
  double error = 0;
};

// A sum in any order in which no term passes through more than `depth` additions: n - 1 for one
// thread's loop, log2(n) for a tree, and the two added for loops that feed a tree.
template <class Real = float>
class TrackedSum {
 public:
  explicit TrackedSum(double depth) : growth_(std::expm1(depth * Tracked<Real>::kRoundoff)) {}

  void add(Tracked<Real> term) {
    sum_ += term.value;
    inherited_ += term.error;
    magnitude_ += std::abs(term.value) + term.error;
  }
  Tracked<Real> total() const {
    return {static_cast<double>(sum_), inherited_ + growth_ * magnitude_};
  }

 private:
  double growth_;
  long double sum_ = 0;
  double inherited_ = 0;
  double magnitude_ = 0;
};

// Of two ranges of exact numbers, such as rows of the inputs.
template <class Real = float, class Left, class Right>
Tracked<Real> tracked_dot(const Left& left, const Right& right, double depth) {
  TrackedSum<Real> sum(depth);
  auto other = std::begin(right);
  for (const auto& one : left) {
    sum.add(Tracked<Real>(static_cast<double>(one)) * static_cast<double>(*other++));
  }
  return sum.total();
}

// Writes a floating output's values and bounds. Threads may share one.
class TrackedOutput {
 public:
  TrackedOutput(const Workload& workload, Expected& expected, std::string_view name);

  // The bound is twice the error and the rounding to the output's own type, subnormals included.
  template <class Real>
  void set(std::int64_t index, Tracked<Real> result) const {
    values_[index] = result.value;
    bounds_[index] = 2 * result.error + ulp(type_, std::abs(result.value) + result.error);
  }

 private:
  DType type_;
  std::span<double> values_;
  std::span<double> bounds_;
};

// The largest absolute value; 0 of none.
double largest_magnitude(std::span<const double> values);

// Bounds every floating output by atol + rtol * |value|, once the values are written. Nothing says
// that this fits the arithmetic, so every report labels it, and `assay audit` tries it.
void use_plain_tolerance(Expected& expected, double rtol, double atol);

}  // namespace assay
