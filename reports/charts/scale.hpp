// An axis: round ends, ticks, and where a value lies.
#pragma once

#include <vector>

namespace assay {

class Scale {
 public:
  // Covers `values`, of which there is at least one. A logarithmic scale needs them all above zero,
  // and is linear otherwise. A linear one includes zero.
  Scale(const std::vector<double>& values, bool logarithmic);
  // A logarithmic one that covers 1 and `ratios`, which are above zero. Where those far below 1
  // would take most of it, they are squeezed into its low end.
  static Scale of_ratios(const std::vector<double>& ratios);

  double share(double value) const;  // 0 at the low end, 1 at the high end
  const std::vector<double>& ticks() const { return ticks_; }
  // The value below which it is squeezed; 0 if it is not.
  double knee() const { return knee_; }

 private:
  Scale() = default;
  void make_linear(double least, double most);
  void make_logarithmic(double least, double most);

  bool logarithmic_ = false;
  double low_ = 0;
  double high_ = 0;
  double knee_ = 0;
  std::vector<double> ticks_;
};

// Whether a scale can hold the value. A file can give any double, infinity included.
bool is_plottable(double value);

}  // namespace assay
