#include "formats/case_file.hpp"

#include "assay/error.hpp"
#include "base/files.hpp"
#include "base/format.hpp"
#include "formats/json.hpp"

namespace assay {
namespace {

constexpr std::int64_t kMaxCaseFileBytes = 1'000'000;

std::string text_at(const Json& json, const char* key) {
  if (!json.contains(key) || json[key].is_null()) return "";
  if (!json[key].is_string()) throw InputError(fmt::format("\"{}\" must be a string", key));
  return json[key].get<std::string>();
}

}  // namespace

CaseFile read_case_file(const std::filesystem::path& folder) {
  const std::filesystem::path path = folder / "case.json";
  const Json json = parse_json(read_file(path, kMaxCaseFileBytes), path.string());
  return with_context(path.string(), [&] {
    CaseFile file{text_at(json, "problem"), {}, text_at(json, "accuracy")};
    if (file.problem.empty()) throw InputError("it must be an object that names a \"problem\"");
    if (json.contains("params")) file.params = params_from_json(json["params"]);
    for (const Json& name : json.value("files", Json::array())) {
      if (name.is_string()) file.files.push_back(name);
    }
    return file;
  });
}

void write_case_file(const std::filesystem::path& folder, const CaseFile& file) {
  Json json{{"problem", file.problem}, {"params", params_to_json(file.params)}};
  if (!file.accuracy.empty()) json["accuracy"] = file.accuracy;
  if (!file.files.empty()) json["files"] = file.files;
  write_file(folder / "case.json", dump_json(json, 2) + "\n");
}

}  // namespace assay
