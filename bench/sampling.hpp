// How many samples a case gets, and in what state of the cache.
#pragma once

namespace assay {

constexpr double kUsualBudgetS = 0.15;

struct Sampling {
  int samples = 0;      // 0 lets the budget decide
  double budget_s = 0;  // of wall time for one case's samples
  bool warm = false;
  bool paired = false;   // the variants come in twos, which take their samples in turn
  double threshold = 0;  // the least change between the two that counts
};

}  // namespace assay
