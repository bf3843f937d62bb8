#include "validate/probes/probe_file.hpp"

#include <algorithm>
#include <array>

#include "assay/error.hpp"
#include "formats/json.hpp"
#include "validate/fence.hpp"

namespace assay {
namespace {

constexpr std::array<std::string_view, 3> kFenceSides{"", "end", "start"};

Fence fence_in(const Json& json) {
  const auto* side = std::ranges::find(kFenceSides, json.at("side").get<std::string>());
  const int alignment = json.at("alignment");
  if (side == kFenceSides.end() || (alignment != kTightAlignment && alignment != kUsualAlignment))
    throw InputError("the probe has a fence that assay cannot make");
  return {static_cast<Fence::Side>(side - kFenceSides.begin()), json.at("only"), alignment,
          json.at("open")};
}

}  // namespace

std::string probe_to_json(const Probe& probe, int indent) {
  Json json{{"family", family_name(probe.family)},
            {"text", probe.text},
            {"params", params_to_json(probe.params)}};
  if (!probe.change.empty()) json["change"] = Json::parse(probe.change);
  if (!probe.manner.empty()) json["manner"] = Json::parse(probe.manner);
  if (const Fence& fence = probe.fence; fence.side != Fence::Side::kNone) {
    json["fence"] = {{"side", kFenceSides.at(static_cast<std::size_t>(fence.side))},
                     {"only", fence.only},
                     {"alignment", fence.alignment},
                     {"open", fence.is_open}};
  }
  return dump_json(json, indent);
}

Probe probe_from_json(std::string_view text) {
  const Json json = parse_json(text, "the probe");
  const auto part = [&](const char* key) { return json.contains(key) ? dump_json(json[key]) : ""; };
  try {
    return {family_named(json.at("family").get<std::string>()),
            params_from_json(json.at("params")),
            part("change"),
            part("manner"),
            json.contains("fence") ? fence_in(json["fence"]) : Fence{},
            json.at("text")};
  } catch (const Json::exception& error) {
    throw InputError(std::string("it holds no probe of assay's: ") + error.what());
  }
}

}  // namespace assay
