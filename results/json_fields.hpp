// Structs to and from JSON objects, driven by one list of their fields.
//
// A struct takes part through `void fields(auto& io, Is<Struct> auto& value)`, which calls io for
// each member. Writer and reader walk the same list, so neither can forget a key.
#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <limits>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "assay/error.hpp"
#include "assay/verdict.hpp"
#include "base/format.hpp"
#include "formats/json.hpp"

namespace assay {

// `Struct`, const or not.
template <class T, class Struct>
concept Is = std::same_as<std::remove_const_t<T>, Struct>;

// JSON has no infinity. The largest double stands for it, and still compares as a number.
constexpr double kJsonInfinity = std::numeric_limits<double>::max();

class FieldWriter {
 public:
  template <class T>
  void required(const char* key, const T& value) {
    object_[key] = encode(value);
  }
  // Always written, though a file may lack it.
  template <class T>
  void stated(const char* key, const T& value) {
    required(key, value);
  }
  // Left out when it is empty or zero.
  template <class T>
  void sparse(const char* key, const T& value) {
    Json json = encode(value);
    const bool is_empty =
        json.is_string() ? json.get_ref<const std::string&>().empty() : json.empty();
    if (!is_empty && json != 0 && json != false) object_[key] = std::move(json);
  }
  template <class T>
  void sparse(const char* key, const std::optional<T>& value) {
    if (value) required(key, *value);
  }

  // An enumeration, by the name at its value's place.
  template <class T>
  void named(const char* key, T value, std::span<const char* const> names) {
    sparse(key, std::string(names[static_cast<std::size_t>(value)]));
  }

  Json take() { return std::move(object_); }

  // NaN, which only a broken measurement gives, is written as infinite too.
  static Json encode(double value) {
    return std::isnan(value) ? kJsonInfinity : std::clamp(value, -kJsonInfinity, kJsonInfinity);
  }
  static Json encode(const std::string& value) { return value; }
  static Json encode(Status value) { return status_name(value); }
  static Json encode(const Params& value) { return params_to_json(value); }
  template <class T>
  static Json encode(const std::vector<T>& values) {
    Json json = Json::array();
    for (const T& value : values) json.push_back(encode(value));
    return json;
  }
  template <class T>
  static Json encode(const std::map<std::string, T>& values) {
    Json json = Json::object();
    for (const auto& [key, value] : values) json[key] = encode(value);
    return json;
  }
  template <class T>
  static Json encode(const T& value) {
    if constexpr (std::integral<T>) {
      return value;
    } else {
      FieldWriter writer;
      fields(writer, value);
      return writer.take();
    }
  }

 private:
  Json object_ = Json::object();
};

// Throws InputError, naming the key. A key that is absent or null leaves its member as it was.
class FieldReader {
 public:
  explicit FieldReader(const Json& object) : object_(object) {
    expect(object.is_object(), "an object", object);
  }

  bool has(const char* key) const { return find(key) != nullptr; }

  template <class T>
  void required(const char* key, T& value) {
    if (!has(key)) throw InputError(fmt::format("\"{}\" is missing", key));
    stated(key, value);
  }
  template <class T>
  void stated(const char* key, T& value) {
    if (const Json* json = find(key)) decode_member(key, *json, value);
  }
  template <class T>
  void sparse(const char* key, T& value) {
    stated(key, value);
  }
  // A name that a later version has added counts as the first.
  template <class T>
  void named(const char* key, T& value, std::span<const char* const> names) {
    std::string name;
    stated(key, name);
    value = static_cast<T>((std::ranges::find(names, name) - names.begin()) % std::ssize(names));
  }

 private:
  const Json* find(const char* key) const {
    const auto found = object_.find(key);
    return found == object_.end() || found->is_null() ? nullptr : &*found;
  }

  static void expect(bool holds, std::string_view what, const Json& json) {
    constexpr std::size_t kLongestShown = 40;
    if (holds) return;
    throw InputError(
        fmt::format("expected {}, not {}", what, dump_json(json).substr(0, kLongestShown)));
  }

  template <class T>
  static void decode_member(std::string_view key, const Json& json, T& value) {
    try {
      decode(json, value);
    } catch (const InputError& error) {
      throw InputError(fmt::format("\"{}\": {}", key, error.what()));
    }
  }

  // Every real outside "params" is a time, a size, a rate or an error, so none is negative.
  static void decode(const Json& json, double& value) {
    expect(json.is_number(), "a number", json);
    value = json.get<double>();
    expect(value >= 0, "a number that is not negative", json);
    if (value >= kJsonInfinity) value = std::numeric_limits<double>::infinity();
  }
  static void decode(const Json& json, bool& value) {
    expect(json.is_boolean(), "true or false", json);
    value = json.get<bool>();
  }
  static void decode(const Json& json, std::string& value) {
    expect(json.is_string(), "a string", json);
    value = json.get<std::string>();
  }
  static void decode(const Json& json, Status& value) {
    const auto status = status_named(json.is_string() ? json.get<std::string>() : "");
    expect(status.has_value(), "pass, wrong, crashed, timeout, unjudged or skipped", json);
    value = status.value_or(Status::kUnjudged);
  }
  static void decode(const Json& json, Params& value) { value = params_from_json(json); }
  template <class T>
  static void decode(const Json& json, std::optional<T>& value) {
    decode(json, value.emplace());
  }
  template <class T>
  static void decode(const Json& json, std::vector<T>& values) {
    expect(json.is_array(), "an array", json);
    values.reserve(json.size());
    for (const Json& element : json) decode(element, values.emplace_back());
  }
  template <class T>
  static void decode(const Json& json, std::map<std::string, T>& values) {
    expect(json.is_object(), "an object", json);
    for (const auto& item : json.items())
      decode_member(item.key(), item.value(), values[item.key()]);
  }
  template <class T>
  static void decode(const Json& json, T& value) {
    if constexpr (std::integral<T>) {
      expect(json.is_number_integer(), "a whole number", json);
      const bool fits = json.is_number_unsigned() ? std::in_range<T>(json.get<std::uint64_t>())
                                                  : std::in_range<T>(json.get<std::int64_t>());
      expect(fits, "a whole number in range", json);
      value = json.get<T>();
    } else {
      FieldReader reader(json);
      fields(reader, value);
    }
  }

  const Json& object_;
};

}  // namespace assay
