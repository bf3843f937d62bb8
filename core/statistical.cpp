#include "assay/statistical.hpp"

namespace assay {

// A bound is twice the error, so each likely term here is half of the one in the manual.
Tracked<float> SumOfTerms::tracked(Adder adder) const {
  constexpr double kUnit = Tracked<float>::kRoundoff;
  if (!std::isfinite(sum)) return sum;
  const double q = root_of_squares;
  // Each addition rounds a partial sum. Their squares add up to about count/2 times q², for the
  // part that wanders, and count/3 times the sum's, for the part that grows.
  double likely = 4 * kUnit * std::sqrt((count / 2 + 1) * q * q + (count / 3 + 1) * sum * sum);
  double worst = std::expm1(count * kUnit) * magnitude;
  if (adder != Adder::kFloat32) {
    // Truncation always errs towards zero, by up to two roundings, so it adds up with the count.
    likely += (count / 4 + 16) * kUnit * (std::abs(sum) + q);
    worst *= 2;
  }
  if (adder == Adder::kTf32) {
    // A truncated operand loses up to 2^-10 of itself. The two together lose 0.7 of that on
    // average, which shrinks the sum, and scatter by 0.31 of it; 2q allows six such deviations.
    likely += 0x1p-10 * (std::abs(sum) + 2 * q);
    worst += 0x1p-9 * magnitude;
  }
  Tracked<float> result(sum, std::fmin(likely, worst) + count * Tracked<float>::kUnderflow);
  result.statistical = likely < worst;
  return result;
}

Tracked<float> StatisticalSum::total() const {
  Tracked<float> sum = inherited_.total();
  const Tracked<float> own =
      SumOfTerms{count_, sum.value, std::sqrt(squares_), magnitude_}.tracked(adder_);
  sum.error += own.error;
  sum.statistical |= own.statistical;
  return sum;
}

}  // namespace assay
