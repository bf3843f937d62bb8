#include "formats/json.hpp"

#include "assay/error.hpp"
#include "base/format.hpp"

namespace assay {
namespace {

constexpr int kMaxJsonKeys = 10'000;

// Copying or printing a deep value recurses, and each key of an ordered object is compared with all
// before it, so both are limited before anything is built.
void check_json_limits(std::string_view text, std::string_view source) {
  std::vector<int> keys;  // of each object or array that is open
  bool in_string = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '"') in_string = !in_string;
    if (in_string && c == '\\') ++i;
    if (in_string) continue;
    if (c == '[' || c == '{') keys.push_back(0);
    if (keys.empty()) continue;
    if (keys.size() > kMaxJsonDepth) {
      throw InputError(
          fmt::format("{} is nested past the limit of {} levels", source, kMaxJsonDepth));
    }
    if (c == ':' && ++keys.back() > kMaxJsonKeys) {
      throw InputError(
          fmt::format("{} has an object past the limit of {} keys", source, kMaxJsonKeys));
    }
    if (c == ']' || c == '}') keys.pop_back();
  }
}

}  // namespace

Json parse_json(std::string_view text, std::string_view source) {
  check_json_limits(text, source);
  try {
    return Json::parse(text);
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();  // "[json.exception.parse_error.101] ..."
    throw InputError(fmt::format("{} is not valid JSON: {}", source,
                                 message.substr(message.find(']') + 2, 300)));
  }
}

std::string dump_json(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

Json params_to_json(const Params& params) {
  Json json = Json::object();
  for (const auto& param : params) {
    std::visit([&](const auto& held) { json[param.first] = held; }, param.second);
  }
  return json;
}

Params params_from_json(const Json& json) {
  if (!json.is_object()) throw InputError("\"params\" must be an object");
  Params params;
  for (const auto& [name, value] : json.items()) {
    if (value.is_string()) {
      params[name] = value.get<std::string>();
    } else if (!value.is_number()) {
      throw InputError(fmt::format("the parameter '{}' must be a number or a string", name));
    } else if (value.is_number_integer() && std::abs(value.get<double>()) < 0x1p63) {
      params[name] = value.get<std::int64_t>();
    } else {
      params[name] = value.get<double>();
    }
  }
  return params;
}

}  // namespace assay
