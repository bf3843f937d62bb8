#include "reports/reproduce.hpp"

#include "base/text.hpp"

namespace assay {
namespace {

// The options of the original command that brought in the user's own code, or say how to read the
// input.
void add_plugin_options(std::vector<std::string>& words, const std::string& command) {
  const std::vector<std::string> given = shell_words(command);
  for (std::size_t i = 0; i < given.size() && given[i] != "--"; ++i) {
    if (given[i] == "--cpu-reference" || given[i] == "--gpu-reference") words.push_back(given[i]);
    for (const std::string_view option : {"--with", "--link", "--cflag", "--arch", "--tolerance",
                                          "--columns", "-I", "-D", "-L", "-l"}) {
      if (!given[i].starts_with(option)) continue;
      words.push_back(given[i]);
      if (given[i] == option && i + 1 < given.size()) words.push_back(given[++i]);
      break;
    }
  }
}

// Those that the id names, since the rest have their defaults.
void add_set_options(std::vector<std::string>& words, const CaseResult& result) {
  const bool id_has_none = result.id == result.problem + "/" + result.variant;
  for (const auto& [name, value] : result.params) {
    if (!id_has_none && result.id.find("/" + name + "=") == std::string::npos) continue;
    words.insert(words.end(), {"--set", name + "=" + format_value(value)});
  }
}

}  // namespace

std::string for_the_shell(const std::string& word) {
  const std::size_t home = word.find("~/");
  const std::string flag = word.substr(0, home);
  if (home == std::string::npos || flag.find('/') != std::string::npos) return shell_quoted(word);
  return (flag.empty() ? "" : shell_quoted(flag)) + "\"$HOME\"" +
         shell_quoted(word.substr(home + 1));
}

std::vector<std::string> case_arguments(const Context& context, const CaseResult& result) {
  std::vector<std::string> words{result.problem + "/" + result.variant_id().name};
  add_plugin_options(words, context.command);
  for (const std::string& setting : split(result.tuning, ',')) {
    if (!setting.empty()) words.insert(words.end(), {"--tune", setting});
  }
  add_set_options(words, result);
  if (!result.input.empty()) words.insert(words.end(), {"--input", result.input});
  if (result.seed != 1) words.insert(words.end(), {"--seed", std::to_string(result.seed)});
  return words;
}

std::string reproduce_command(const Context& context, const CaseResult& result) {
  std::vector<std::string> words = case_arguments(context, result);
  words.insert(words.begin(), {"assay", "run"});
  if (context.no_probes) words.emplace_back("--no-probes");
  if (result.cache_mode == "warm") words.emplace_back("--warm");
  for (std::string& word : words) word = for_the_shell(word);
  return join(words, " ");
}

}  // namespace assay
