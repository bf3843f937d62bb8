#include "plugins/tuning.hpp"

#include <algorithm>
#include <cctype>
#include <map>

#include "assay/error.hpp"
#include "base/format.hpp"
#include "base/text.hpp"
#include "core/settings.hpp"

namespace assay {
namespace {

constexpr std::size_t kMaxCombinations = 256;

// They become parts of case ids, and so of file names.
Setting checked_tuning(const std::string& text) {
  constexpr std::string_view kWord =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_.+-";
  Setting setting = parse_setting(text);
  const bool named =
      setting.key.find_first_not_of(kWord.substr(0, kWord.find('.'))) == std::string::npos &&
      std::isdigit(static_cast<unsigned char>(setting.key[0])) == 0;
  if (!named || join(setting.values, "").find_first_not_of(kWord) != std::string::npos) {
    throw InputError(
        fmt::format("--tune takes a macro's name and values of letters, digits and _.+-, not '{}'",
                    excerpt(text)));
  }
  return setting;
}

// Whether the macro at `index` changes the source, under any setting of the others.
bool changes(const Preprocess& source, const std::vector<Words>& combinations, std::size_t index) {
  const std::string name = split(combinations[0][index], '=')[0];
  std::map<Words, std::optional<std::string>> first_by_others;
  const auto differs = [&](const Words& definitions) {
    Words others = definitions;
    others[index].clear();
    const std::optional<std::string> digest = source(definitions);
    // A source that fails here is left to the compiler, which says why.
    return !digest || first_by_others.try_emplace(others, digest).first->second != digest;
  };
  // A macro with one value, or one that a test only tells from zero, needs others to show.
  return std::ranges::any_of(combinations, [&](Words definitions) {
    if (differs(definitions)) return true;
    if (definitions[index] != combinations[0][index]) return false;
    return std::ranges::any_of(Words{"=987654", "=0"}, [&](const std::string& value) {
      definitions[index] = name + value;
      return differs(definitions);
    });
  });
}

}  // namespace

std::vector<Words> combinations_of(const std::vector<std::string>& tunings) {
  std::map<std::string, std::vector<std::string>> axes;
  for (const std::string& text : tunings) {
    const Setting setting = checked_tuning(text);
    std::vector<std::string>& values = axes[setting.key];
    for (const std::string& value : setting.values) {
      if (values.size() <= kMaxCombinations && std::ranges::count(values, value) == 0)
        values.push_back(value);
    }
  }
  std::vector<Words> combinations(1);
  for (const auto& [name, values] : axes) {
    if (combinations.size() * values.size() > kMaxCombinations) {
      throw InputError(
          fmt::format("--tune is past the limit of {} combinations", kMaxCombinations));
    }
    std::vector<Words> extended;
    for (const Words& known : combinations) {
      for (const std::string& value : values)
        extended.emplace_back(known).push_back(fmt::format("{}={}", name, value));
    }
    combinations = std::move(extended);
  }
  return combinations;
}

void require_macros_used(const std::vector<Words>& combinations,
                         const std::vector<Preprocess>& sources) {
  for (std::size_t index = 0; index < combinations[0].size(); ++index) {
    if (std::ranges::any_of(sources, [&](const Preprocess& source) {
          return changes(source, combinations, index);
        }))
      continue;
    throw InputError(fmt::format(
        "--tune {0}: no source uses the macro {0}, so every setting would be the same code. If a "
        "source defines it, put that under #ifndef {0}",
        split(combinations[0][index], '=')[0]));
  }
}

}  // namespace assay
