// The layout of `unruly`, y = 2x + 1, whose variants misbehave in every way that the harness knows.
#pragma once

#include "assay/register.hpp"

namespace assay::unruly {

struct Line {
  static constexpr const char* kProblem = "unruly";
  static constexpr const char* kName = "line";
  explicit Line(Bind& bind)
      : count(bind.params().integer("count")),
        x(bind.array<float>("x")),
        y(bind.array<float>("y")),
        spare(bind.scratch<float>(count)) {}

  std::int64_t count;
  float* x;
  float* y;
  float* spare;
};

constexpr double kSlowS = 0.002;
constexpr std::int64_t kPetabyteOfFloats = 250'000'000'000'000;

}  // namespace assay::unruly
