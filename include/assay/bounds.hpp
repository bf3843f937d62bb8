// Help with writing a bound: numbers that carry the worst error of a kernel beside the true value.
//
//   const Tracked y = exp(Tracked(x) - largest) / sum.total();
//   output.set(i, y);
#pragma once

#include <cmath>
#include <concepts>
#include <cstdint>
#include <limits>
#include <numbers>
#include <span>
#include <string_view>
#include <utility>

#include "assay/problem.hpp"

namespace assay {

// `value` is computed in double. A kernel that does the same operations in Real, rounding each to
// nearest, is within `error` of it. Fusing a product and a sum only lessens the error.
//
// An infinite or NaN value is exact. An infinite error means that nothing is known, as after a
// division by what may be zero. Where Real overflows, `value` stays the true one, and later errors
// also cover the finite results of the infinity, so that 1 / (1 + exp(200)) may be 0.
template <class Real = float>
struct Tracked {
  static constexpr double kRoundoff = std::numeric_limits<Real>::epsilon() / 2;
  static constexpr double kUnderflow = std::numeric_limits<Real>::denorm_min();
  static constexpr double kLargest = std::numeric_limits<Real>::max();

  // A number that the kernel has exactly, such as an input. For a parameter, use rounded().
  Tracked(double exact = 0) : value(exact) {}
  Tracked(double true_value, double worst_error) : value(true_value), error(worst_error) {}

  // After `times` more roundings. A function that is good to k units in the last place takes 2k.
  Tracked rounded(double times = 1) const {
    Tracked result = *this;
    if (!std::isfinite(value)) return result;
    result.error += times * (kRoundoff * (std::abs(value) + error) + kUnderflow);
    result.may_overflow |= std::abs(value) + result.error > kLargest;
    return result;
  }

  // After it is stored as a narrower type and read back. The value stays the true one.
  Tracked rounded_to(DType type) const {
    Tracked result = *this;
    if (!std::isfinite(value)) return result;
    result.error += ulp(type, std::abs(value) + error) / 2;
    result.may_overflow |= std::abs(value) + result.error > largest_finite(type);
    return result;
  }

  friend Tracked operator-(Tracked a) { return a.moved_to(-a.value); }
  friend Tracked operator+(Tracked a, Tracked b) {
    return apply([](double x, double y) { return x + y; }, a, b, a.error + b.error, 1);
  }
  friend Tracked operator-(Tracked a, Tracked b) { return a + -b; }
  friend Tracked operator*(Tracked a, Tracked b) {
    const double inherited = (std::abs(a.value) + a.error) * b.error + std::abs(b.value) * a.error;
    return apply([](double x, double y) { return x * y; }, a, b, inherited, 1);
  }
  friend Tracked operator/(Tracked a, Tracked b) {
    const double least = std::abs(b.value) - b.error;
    if (least <= 0 && b.error > 0) return {a.value / b.value, HUGE_VAL};
    const double inherited = (a.error + std::abs(a.value / b.value) * b.error) / least;
    return apply([](double x, double y) { return x / y; }, a, b, inherited, 1);
  }

  friend Tracked abs(Tracked a) { return a.moved_to(std::abs(a.value)); }
  // With one NaN, fmax gives the other operand and a comparison may give the NaN. Both are right.
  friend Tracked max(Tracked a, Tracked b) {
    if (std::isnan(a.value) || a.value < b.value) std::swap(a, b);
    // The smaller one's error counts only as far as it reaches past the larger.
    const double reach = b.error == HUGE_VAL ? HUGE_VAL : b.error - (a.value - b.value);
    Tracked larger = apply([](double x, double y) { return std::fmax(x, y); }, a, b,
                           std::fmax(a.error, reach), 0);
    larger.may_be_nan |= std::isnan(b.value);
    return larger;
  }
  friend Tracked min(Tracked a, Tracked b) { return -max(-a, -b); }
  friend Tracked sqrt(Tracked a) {
    if (a.value < 0 && a.value + a.error >= 0) return {NAN, HUGE_VAL};
    const double root = std::sqrt(a.value);
    const double below = root - std::sqrt(std::fmax(a.value - a.error, 0));
    return apply([](double x) { return std::sqrt(x); }, a,
                 std::fmax(below, std::sqrt(a.value + a.error) - root), 1);
  }

  // CUDA's library gives these to two units in the last place. Its intrinsics need more: rounded().
  friend Tracked exp(Tracked a) {
    return apply([](double x) { return std::exp(x); }, a,
                 std::exp(a.value + a.error) * -std::expm1(-a.error), 4);
  }
  friend Tracked log(Tracked a) {
    if (a.error > 0 && std::abs(a.value) <= a.error) return {std::log(a.value), HUGE_VAL};
    return apply([](double x) { return std::log(x); }, a, -std::log1p(-a.error / a.value), 4);
  }
  friend Tracked sin(Tracked a) {
    return apply([](double x) { return std::sin(x); }, a, std::fmin(a.error, 2), 4);
  }
  friend Tracked cos(Tracked a) {
    return apply([](double x) { return std::cos(x); }, a, std::fmin(a.error, 2), 4);
  }
  friend Tracked tanh(Tracked a) {
    const double steepest = 1 / std::pow(std::cosh(std::fmax(std::abs(a.value) - a.error, 0)), 2);
    return apply([](double x) { return std::tanh(x); }, a, std::fmin(steepest * a.error, 2), 4);
  }

  // These are templates so that a function of the same name in a user's file is preferred.
  template <std::same_as<Tracked> T>
  friend Tracked erf(T a) {
    const double nearest = std::fmax(std::abs(a.value) - a.error, 0);
    const double steepest = 2 * std::numbers::inv_sqrtpi * std::exp(-nearest * nearest);
    return apply([](double x) { return std::erf(x); }, a, std::fmin(steepest * a.error, 2), 4);
  }
  template <std::same_as<Tracked> T>
  friend Tracked rsqrt(T a) {
    if (a.error > 0 && std::abs(a.value) <= a.error) return {NAN, HUGE_VAL};
    const auto function = [](double x) { return 1 / std::sqrt(x); };
    return apply(function, a, function(a.value) * std::expm1(-std::log1p(-a.error / a.value) / 2),
                 4);
  }
  template <std::same_as<Tracked> T>
  friend Tracked log1p(T a) {
    if (a.error > 0 && std::abs(1 + a.value) <= a.error) return {NAN, HUGE_VAL};
    return apply([](double x) { return std::log1p(x); }, a, -std::log1p(-a.error / (1 + a.value)),
                 4);
  }
  template <std::same_as<Tracked> T>
  friend Tracked expm1(T a) {
    return apply([](double x) { return std::expm1(x); }, a,
                 std::exp(a.value + a.error) * -std::expm1(-a.error), 4);
  }
  // CUDA's is good to four units in the last place.
  template <class T, class U>
  requires std::same_as<T, Tracked> ||
      (std::same_as<U, Tracked>&& std::is_arithmetic_v<T>)friend Tracked pow(T base, U exponent) {
    const Tracked a = base;
    const Tracked b = exponent;
    const double power = std::pow(a.value, b.value);
    // It is monotonic in each operand on either side of a base of zero.
    double inherited = 0;
    for (const double x :
         {a.value - a.error, a.value + a.error, a.error > std::abs(a.value) ? 0 : a.value}) {
      for (const double y : {b.value - b.error, b.value + b.error}) {
        const double off = std::abs(std::pow(x, y) - power);
        inherited = std::fmax(inherited, std::isnan(off) ? HUGE_VAL : off);
      }
    }
    return apply([](double x, double y) { return std::pow(x, y); }, a, b, inherited, 8);
  }

  double value;
  double error = 0;
  bool may_overflow = false;  // the kernel may have the infinity of value's sign instead
  bool may_be_nan = false;    // or NaN, after a max or min with one
  bool statistical = false;   // the error rests on a StatisticalSum

 private:
  Tracked moved_to(double other) const {
    Tracked result = *this;
    result.value = other;
    return result;
  }
  double overflowed() const { return may_overflow ? std::copysign(HUGE_VAL, value) : value; }

  // `inherited` is what the operands' errors can do to function(a, b), if all of them are finite.
  template <class Function>
  static Tracked apply(Function function, Tracked a, Tracked b, double inherited,
                       double roundings) {
    Tracked result(function(a.value, b.value), inherited);
    result.may_be_nan = a.may_be_nan || b.may_be_nan;
    result.statistical = a.statistical || b.statistical;
    if (!std::isfinite(result.value) || std::isnan(inherited)) {
      // An infinity absorbs errors, unless one of them can change its sign.
      const auto unsure = [&](Tracked x, double flipped) {
        return x.error == HUGE_VAL || (x.error > 0 && x.error >= std::abs(x.value) &&
                                       !std::isnan(result.value) && flipped != result.value);
      };
      const bool unknown =
          unsure(a, function(a.value - std::copysign(a.error, a.value), b.value)) ||
          unsure(b, function(a.value, b.value - std::copysign(b.error, b.value)));
      result.error = unknown ? HUGE_VAL : 0;
    }
    if ((a.may_overflow || b.may_overflow) && std::isfinite(result.value)) {
      for (const double other :
           {function(a.overflowed(), b.value), function(a.value, b.overflowed()),
            function(a.overflowed(), b.overflowed())}) {
        result.may_overflow |= std::isinf(other);
        if (std::isfinite(other))
          result.error = std::fmax(result.error, std::abs(other - result.value));
      }
    }
    const bool exact_zero = result.value == 0 && result.error == 0;
    return roundings > 0 && !exact_zero ? result.rounded(roundings) : result;
  }
  template <class Function>
  static Tracked apply(Function function, Tracked a, double inherited, double roundings) {
    return apply([=](double x, double) { return function(x); }, a, 0, inherited, roundings);
  }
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
    may_overflow_ |= term.may_overflow;
    may_be_nan_ |= term.may_be_nan;
    statistical_ |= term.statistical;
  }
  Tracked<Real> total() const {
    Tracked<Real> sum(static_cast<double>(sum_), inherited_);
    if (std::isfinite(magnitude_)) sum.error += growth_ * magnitude_;
    sum.may_overflow = may_overflow_ || magnitude_ > Tracked<Real>::kLargest;
    sum.may_be_nan = may_be_nan_;
    sum.statistical = statistical_;
    return sum;
  }

 private:
  double growth_;
  long double sum_ = 0;
  double inherited_ = 0;
  double magnitude_ = 0;
  bool may_overflow_ = false;
  bool may_be_nan_ = false;
  bool statistical_ = false;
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

// Writes an output's values and bounds. Threads may share one.
class TrackedOutput {
 public:
  TrackedOutput(const Workload& workload, Expected& expected, std::string_view name);

  // The bound is twice the error and the rounding to the output's own type, subnormals included.
  // An integer output must be the result rounded to nearest; at a tie, within that error, either
  // way.
  template <class Real>
  void set(std::int64_t index, Tracked<Real> result) const {
    write(index, result.value, result.error, result.may_be_nan, result.statistical);
  }

 private:
  void write(std::int64_t index, double value, double error, bool may_be_nan,
             bool statistical) const;

  DType type_;
  std::span<double> values_;
  std::span<double> bounds_;
  std::span<std::int64_t> or_nan_;
  BoundKind* kind_;
};

// The largest absolute value; 0 of none.
double largest_magnitude(std::span<const double> values);

// Bounds every floating output by atol + rtol * |value|, once the values are written. Nothing says
// that this fits the arithmetic, so every report labels it, and `assay audit` tries it.
void use_plain_tolerance(Expected& expected, double rtol, double atol);

}  // namespace assay
