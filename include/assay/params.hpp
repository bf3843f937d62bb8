// Parameters: what a problem declares, and the values that a workload gives them.
#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace assay {

using Value = std::variant<std::int64_t, double, std::string>;

// Integers in full, reals in their shortest exact form, choices as they are.
std::string format_value(const Value& value);

// The largest integer parameter: up to here a double holds every integer.
constexpr double kMaxInteger = 0x1p53;

struct Param {
  std::string name;
  Value default_value;  // its alternative is the parameter's type
  std::string about;
  double min = -std::numeric_limits<double>::max();
  double max = std::numeric_limits<double>::max();
  std::vector<std::string> choices;
  std::string follows;  // if set, the default is the value of that earlier parameter
};

Param integer_param(std::string name, std::int64_t default_value, std::string about = "",
                    double min = 0, double max = kMaxInteger);
Param real_param(std::string name, double default_value, std::string about = "",
                 double min = -std::numeric_limits<double>::max(),
                 double max = std::numeric_limits<double>::max());
// The first choice is the default.
Param choice_param(std::string name, std::vector<std::string> choices, std::string about = "");

// `value` as the parameter's type. Throws InputError if it is not one that `param` allows.
Value checked_value(const Param& param, const Value& value);

// Values by name, sorted. The getters throw if the name is absent or of another type.
struct Params : std::map<std::string, Value, std::less<>> {
  using map::map;
  std::int64_t integer(std::string_view name) const;
  double real(std::string_view name) const;  // also of an integer
  const std::string& choice(std::string_view name) const;
};

// `base` with every value of `changes` laid over it.
Params overlaid(Params base, const Params& changes);

}  // namespace assay
