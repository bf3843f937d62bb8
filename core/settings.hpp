// The `key=a,b` notation of --set, which the suites' sizes use too.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "assay/params.hpp"

namespace assay {

// The most combinations that one sweep may have.
constexpr std::size_t kMaxSweep = 10'000;

struct Setting {
  std::string key;
  std::vector<std::string> values;
};

// Throws InputError unless `text` is key=value[,value...].
Setting parse_setting(std::string_view text);

// A decimal such as 12, -0.5 or 1e6, or a power such as 2^20 or 2^-3.
std::optional<Value> parse_number(std::string_view text);

// Every combination of the settings' values, the first key varying slowest. A key given twice
// sweeps over the values of both. The results hold the set keys alone. Throws InputError for a key
// that is not in `declared`, a value that it does not allow, or more than kMaxSweep combinations.
std::vector<Params> sweep(const std::vector<Param>& declared, const std::vector<Setting>& settings);

// The same for settings separated by spaces: "width=1,2 height=3".
std::vector<Params> sweep(const std::vector<Param>& declared, std::string_view settings);

// Throws InputError, suggesting the nearest name, if there is none called `name`.
const Param& find_param(const std::vector<Param>& declared, std::string_view name);

}  // namespace assay
