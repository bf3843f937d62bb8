// Reading and writing JSON. Include it only where needed: nlohmann/json is slow to compile.
#pragma once

#include <nlohmann/json.hpp>

#include <string>
#include <string_view>

#include "assay/params.hpp"

namespace assay {

using Json = nlohmann::ordered_json;

constexpr int kMaxJsonDepth = 64;

// Throws InputError, naming `source`, for text that is not JSON or is nested past kMaxJsonDepth.
Json parse_json(std::string_view text, std::string_view source);

// Strict JSON, whatever bytes the strings hold. An `indent` of -1 gives one line.
std::string dump_json(const Json& json, int indent = -1);

// Numbers as numbers, choices as strings.
Json params_to_json(const Params& params);
// Throws InputError for anything but an object of numbers and strings.
Params params_from_json(const Json& json);

}  // namespace assay
