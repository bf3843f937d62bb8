// Where a run's wall time goes, by what the worker says that it is doing.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "base/stopwatch.hpp"
#include "validate/witness.hpp"

namespace assay {

class WallTime {
 public:
  // Until the next call. Without an activity the time counts for nothing.
  void begin(std::optional<Activity> activity);
  // "input 3.10 s, reference 12.0 s, preparing 1.20 s, judging 9.31 s, timing 40.2 s".
  std::string text() const;

 private:
  std::map<std::string, double> seconds_;
  std::string part_;
  Stopwatch clock_;
};

}  // namespace assay
