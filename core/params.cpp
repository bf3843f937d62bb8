#include "assay/params.hpp"

#include <algorithm>
#include <cmath>

#include "assay/error.hpp"
#include "base/format.hpp"
#include "base/text.hpp"

namespace assay {
namespace {

template <class T>
const T& typed(const Params& params, std::string_view name, std::string_view kind) {
  const auto found = params.find(name);
  const T* value = found == params.end() ? nullptr : std::get_if<T>(&found->second);
  if (value == nullptr) {
    throw std::logic_error(fmt::format("there is no {} parameter named '{}'", kind, name));
  }
  return *value;
}

}  // namespace

std::string format_value(const Value& value) {
  return std::visit([](const auto& held) { return fmt::format("{}", held); }, value);
}

Param integer_param(std::string name, std::int64_t default_value, std::string about, double min,
                    double max) {
  return {std::move(name), default_value, std::move(about), min, max};
}

Param real_param(std::string name, double default_value, std::string about, double min,
                 double max) {
  return {std::move(name), default_value, std::move(about), min, max};
}

Param choice_param(std::string name, std::vector<std::string> choices, std::string about) {
  Param param{std::move(name), choices.at(0), std::move(about)};
  param.choices = std::move(choices);
  return param;
}

Value checked_value(const Param& param, const Value& value) {
  const auto refused = [&](const std::string& rule) {
    return InputError(
        fmt::format("{} must be {}, not '{}'", param.name, rule, format_value(value)));
  };
  if (!param.choices.empty()) {
    if (std::ranges::count(param.choices, format_value(value)) > 0) return format_value(value);
    throw refused("one of " + join(param.choices, ", "));
  }
  if (std::holds_alternative<std::string>(value)) throw refused("a number");
  const auto* integer = std::get_if<std::int64_t>(&value);
  const double number =
      integer != nullptr ? static_cast<double>(*integer) : std::get<double>(value);
  if (!std::isfinite(number)) throw refused("a finite number");
  if (number < param.min) throw refused(fmt::format("at least {}", param.min));
  if (number > param.max) throw refused(fmt::format("at most {}", param.max));
  if (std::holds_alternative<double>(param.default_value)) return number + 0.0;  // never -0
  if (number != std::trunc(number)) throw refused("a whole number");
  const auto limit = static_cast<std::int64_t>(kMaxInteger);
  if (std::abs(number) > kMaxInteger || (integer != nullptr && std::abs(*integer) > limit)) {
    throw refused("at most 2^53 in size");
  }
  return static_cast<std::int64_t>(number);
}

std::int64_t Params::integer(std::string_view name) const {
  return typed<std::int64_t>(*this, name, "integer");
}

double Params::real(std::string_view name) const {
  const auto found = find(name);
  if (found != end() && std::holds_alternative<std::int64_t>(found->second)) {
    return static_cast<double>(integer(name));
  }
  return typed<double>(*this, name, "numeric");
}

const std::string& Params::choice(std::string_view name) const {
  return typed<std::string>(*this, name, "choice");
}

Params overlaid(Params base, const Params& changes) {
  for (const auto& [name, value] : changes) base[name] = value;
  return base;
}

}  // namespace assay
