#include "plugins/python/scripts.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "core/error.hpp"
#include "core/format.hpp"
#include "core/formats/files.hpp"
#include "core/registry.hpp"
#include "core/script_host.hpp"
#include "core/versions.hpp"
#include "plugins/installation.hpp"
#include "plugins/python/bridge.hpp"
#include "worker/process.hpp"

namespace assay::python {

void enter_interpreter(const std::vector<std::string>& scripts,
                       const std::vector<std::string>& arguments) {
  if (script_host().load) return;
  const char* chosen = std::getenv("ASSAY_PYTHON");
  const std::string name = chosen != nullptr && *chosen != '\0' ? chosen : "python3";
  const auto interpreter = find_program(name);
  if (!interpreter)
    throw MachineError(
        name + " was not found: a .py file needs Python. Set ASSAY_PYTHON to an interpreter");
  std::vector<std::string> words{*interpreter, installation().package / "_hosted.py",
                                 command_for({})[0], installation().library,
                                 std::to_string(scripts.size())};
  for (const std::string& script : scripts) {
    open_file(script);
    words.push_back(script);
  }
  words.insert(words.end(), arguments.begin(), arguments.end());
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  execv(pointers[0], pointers.data());
  throw MachineError(
      fmt::format("cannot start {}: {}", *interpreter, std::generic_category().message(errno)));
}

Script load_script(const std::string& file, const std::string& version,
                   const ScriptOptions& options, const std::function<bool()>& has_gpu) {
  Json settings{{"timeout_s", options.timeout_s},
                {"gpu_reference", options.gpu_reference},
                {"tolerance", options.tolerance}};
  settings["version"] = version;
  const Json survey = call("survey", {{"file", file}});
  settings["has_gpu"] = (options.gpu_reference || survey.at("follows_device")) && has_gpu();
  if (options.gpu_reference && !settings["has_gpu"])
    throw MachineError("--gpu-reference needs a GPU");
  const Script script{
      {file, dump_json(call("declare", {{"file", file}, {"settings", settings}})), file},
      survey.at("modules"),
      survey.at("versions")};
  register_script(file, script.plugin.tuning);
  return script;
}

void register_script(const std::string& file, const std::string& declared) {
  const Json json = Json::parse(declared);
  call("adopt", {{"file", file}, {"settings", json.at("settings")}});
  with_context(file, [&] {
    const std::string version = json.at("settings").at("version");
    for (const Json& problem : json.at("problems"))
      registers_anything([&] { register_problem(problem); }, version);
    for (const Json& variant : json.at("variants")) {
      registers_anything([&] { register_variant(variant); },
                         with_version(variant.at("tuning"), version));
    }
  });
}

}  // namespace assay::python
