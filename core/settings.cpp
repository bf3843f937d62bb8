#include "core/settings.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "assay/error.hpp"
#include "base/format.hpp"
#include "base/text.hpp"

namespace assay {
namespace {

template <class T>
std::optional<T> parse_whole_text(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  T value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return value;
}

struct Axis {
  std::string key;
  std::vector<Value> values;
};

void add_values(Axis& axis, const Param& param, const std::vector<std::string>& texts) {
  for (const std::string& text : texts) {
    const Value value =
        checked_value(param, param.choices.empty() ? parse_number(text).value_or(text) : text);
    if (std::ranges::count(axis.values, value) == 0) axis.values.push_back(value);
    if (axis.values.size() > kMaxSweep) return;
  }
}

}  // namespace

Setting parse_setting(std::string_view text) {
  const std::size_t equals = text.find('=');
  Setting setting{std::string(trim(text.substr(0, equals)))};
  if (equals == std::string_view::npos || setting.key.empty()) {
    throw InputError(fmt::format("'{}' is not of the form key=value or key=a,b", text));
  }
  for (const std::string& value : split(text.substr(equals + 1), ',')) {
    if (trim(value).empty()) throw InputError(fmt::format("'{}' has an empty value", text));
    setting.values.emplace_back(trim(value));
  }
  return setting;
}

std::optional<Value> parse_number(std::string_view text) {
  if (const std::size_t caret = text.find('^'); caret != std::string_view::npos) {
    const auto base = parse_whole_text<double>(text.substr(0, caret));
    const auto exponent = parse_whole_text<int>(text.substr(caret + 1));
    if (!base || !exponent) return std::nullopt;
    // As in mathematics, -2^4 is -(2^4).
    return std::copysign(std::pow(std::abs(*base), *exponent), *base);
  }
  if (const auto integer = parse_whole_text<std::int64_t>(text)) return *integer;
  if (const auto real = parse_whole_text<double>(text)) return *real;
  return std::nullopt;
}

const Param& find_param(const std::vector<Param>& declared, std::string_view name) {
  const auto found = std::ranges::find(declared, name, &Param::name);
  if (found != declared.end()) return *found;
  std::vector<std::string> names;
  names.reserve(declared.size());
  for (const Param& param : declared) names.push_back(param.name);
  if (names.empty()) throw InputError(fmt::format("unknown parameter '{}': there are none", name));
  throw InputError(fmt::format("unknown parameter '{}'. Did you mean '{}'? There are: {}", name,
                               nearest_name(name, names), join(names, ", ")));
}

std::vector<Params> sweep(const std::vector<Param>& declared,
                          const std::vector<Setting>& settings) {
  std::vector<Axis> axes;
  for (const Setting& setting : settings) {
    auto axis = std::ranges::find(axes, setting.key, &Axis::key);
    if (axis == axes.end()) axis = axes.insert(axis, Axis{setting.key});
    add_values(*axis, find_param(declared, setting.key), setting.values);
  }
  std::vector<Params> combinations(1);
  for (const Axis& axis : axes) {
    if (combinations.size() * axis.values.size() > kMaxSweep) {
      throw InputError(fmt::format("the sweep is past the limit of {} combinations", kMaxSweep));
    }
    std::vector<Params> extended;
    for (const Params& params : combinations) {
      for (const Value& value : axis.values) extended.emplace_back(params)[axis.key] = value;
    }
    combinations = std::move(extended);
  }
  return combinations;
}

std::vector<Params> sweep(const std::vector<Param>& declared, std::string_view settings) {
  std::vector<Setting> parsed;
  for (const std::string& word : split(settings, ' ')) {
    if (!word.empty()) parsed.push_back(parse_setting(word));
  }
  return sweep(declared, parsed);
}

}  // namespace assay
