// Seeded random numbers that are the same on every machine and for any number of threads.
#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>

namespace assay {

// SplitMix64.
class Rng {
 public:
  explicit constexpr Rng(std::uint64_t state) : state_(state) {}

  constexpr std::uint64_t next() {
    std::uint64_t z = state_ += kIncrement;
    z = (z ^ (z >> 30U)) * 0xBF58476D1CE4E5B9ULL;
    z = (z ^ (z >> 27U)) * 0x94D049BB133111EBULL;
    return z ^ (z >> 31U);
  }

  // An independent generator for item `index`, so that a parallel loop can draw in any order.
  constexpr Rng at(std::uint64_t index) const {
    return Rng(Rng(state_ + index * kIncrement).next());
  }

  // In [low, high).
  constexpr double uniform(double low = 0, double high = 1) {
    return low + (high - low) * (static_cast<double>(next() >> 11U) * 0x1p-53);
  }

  // Mean 0, standard deviation 1.
  double normal() {
    const double length = std::sqrt(-2 * std::log(1 - uniform()));
    return length * std::cos(uniform(0, 2 * std::numbers::pi));
  }

 private:
  static constexpr std::uint64_t kIncrement = 0x9E3779B97F4A7C15ULL;
  std::uint64_t state_;
};

}  // namespace assay
