#include "results/sharing.hpp"

#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <filesystem>
#include <set>

#include "base/text.hpp"

namespace assay {
namespace {

constexpr std::string_view kNameLetters =
    "0123456789_ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz.-@+/";
constexpr std::string_view kDigits = kNameLetters.substr(0, 10);
constexpr std::string_view kMacroLetters = kNameLetters.substr(0, kNameLetters.find('.'));
constexpr std::string_view kFileLetters = kNameLetters.substr(0, kNameLetters.find('/'));

// The longer first, where one lies in another.
const std::set<std::string, std::greater<>>& own_homes() {
  static const auto homes = [] {
    std::set<std::string, std::greater<>> found;
    const passwd* user = getpwuid(getuid());
    for (const char* home : {std::getenv("HOME"), user != nullptr ? user->pw_dir : nullptr}) {
      if (home == nullptr || *home != '/') continue;
      std::error_code ignored;
      for (const auto& path :
           {std::filesystem::path(home), std::filesystem::canonical(home, ignored)})
        found.insert((path / "").lexically_normal().parent_path());
    }
    found.erase("/");
    found.erase("");
    return found;
  }();
  return homes;
}

// Nothing but a flag such as -I may be joined to the front of a path.
bool starts_path(std::string_view text, std::size_t at) {
  const std::string_view before = text.substr(0, at);
  const std::string_view joined = before.substr(before.find_last_not_of(kNameLetters) + 1);
  return joined.find_first_not_of('/') == std::string_view::npos ||
         (joined.starts_with('-') && joined.find('/') == std::string_view::npos);
}

// `start` is a whole home folder, or ends with the slash before its name.
void hide_folders(std::string& text, std::string_view start) {
  for (std::size_t at = 0; (at = text.find(start, at)) != std::string::npos; ++at) {
    const std::size_t rest = at + start.size();
    const std::size_t end = std::min(text.find_first_not_of(kFileLetters, rest), text.size());
    const bool ends_there = end == rest || text.compare(rest, end - rest, ".") == 0;
    if (starts_path(text, at) && ends_there != start.ends_with('/'))
      text.replace(at, (ends_there ? rest : end) - at, "~");
  }
}

bool has_one_of(const std::string& text, std::string_view parts) {
  return std::ranges::any_of(split(parts, ' '), [&](const std::string& part) {
    return text.find(part) != std::string::npos;
  });
}

// Letters and digits, mixed, for longer than any word or number.
bool has_random_run(std::string value) {
  constexpr std::ptrdiff_t kShortestToken = 20;
  std::ranges::replace_if(
      value, [](unsigned char c) { return std::isalnum(c) == 0; }, ' ');
  return std::ranges::any_of(split(value, ' '), [](const std::string& run) {
    const auto digits =
        std::ranges::count_if(run, [](unsigned char c) { return std::isdigit(c) != 0; });
    return std::ssize(run) >= kShortestToken && digits > 1 && digits < std::ssize(run);
  });
}

bool looks_secret(std::string_view name, const std::string& value) {
  constexpr std::size_t kLongestSize = 7;
  const std::string words = "_" + lower_case(name) + "_";
  if (has_one_of(words, "secret passw passphrase credential pwd_ api_key apikey access_key"))
    return true;
  // Kernels have keys, tokens and passes too, whose macros are sizes, switches or types.
  const std::string stem = value.substr(0, value.find_last_not_of("1234") + 1);  // as of float4
  const bool is_harmless =
      (value.size() <= kLongestSize && value.find_first_not_of(kDigits) == std::string::npos) ||
      value.ends_with("_t") || has_one_of(value, "::") ||
      std::ranges::count(
          split("true false int uint long short char unsigned float double half", ' '), stem) > 0;
  const bool is_named_so =
      std::ranges::any_of(split("key_ token_ auth_ authorization_ _pass_ _pat_ cookie_", ' '),
                          [&](const std::string& ending) { return words.ends_with(ending); });
  if (is_named_so && words != "_pass_") return !is_harmless;
  const bool has_login =
      value.find("://") < value.find('@') && value.find('@') != std::string::npos;
  return has_login || has_random_run(value);
}

// Hides the value of each secret NAME=VALUE in a word, and adds it to `secrets`.
void hide_definitions(std::string& word, std::set<std::string>& secrets) {
  for (std::size_t at = 0; (at = word.find('=', at)) != std::string::npos; ++at) {
    const std::string before = word.substr(0, at);
    const std::size_t name_at = before.find_last_not_of(kMacroLetters) + 1;
    const bool after_dash = name_at > 0 && before[name_at - 1] == '-';
    if (after_dash && before[name_at] != 'D') continue;  // an option, such as --cflag
    std::string value = word.substr(at + 1);
    if (value.empty() || !looks_secret(before.substr(name_at + (after_dash ? 1 : 0)), value))
      continue;
    word.replace(at + 1, std::string::npos, "***");
    if (value.size() > 2 && value.front() == '"' && value.back() == '"')
      value = value.substr(1, value.size() - 2);
    secrets.insert(value);
  }
}

void hide_secret(std::string& text, const std::string& secret) {
  constexpr std::size_t kShortestToFind = 6;  // a shorter one appears elsewhere by chance
  text = secret.size() >= kShortestToFind ? with_replaced(text, secret, "***")
                                          : with_replaced(text, "=" + secret, "=***");
}

}  // namespace

std::string without_home(std::string text) {
  for (const std::string& home : own_homes()) hide_folders(text, home);
  hide_folders(text, "/home/");
  return text;
}

Results fit_to_share(Results results) {
  Context& context = results.context;
  std::set<std::string> secrets;
  std::vector<std::string> words = shell_words(context.command);
  bool is_changed = false;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string given = words[i];
    const bool is_setting = (i > 0 && words[i - 1] == "--set") || given.starts_with("--set=");
    if (!is_setting) hide_definitions(words[i], secrets);
    words[i] = without_home(words[i]);
    is_changed |= words[i] != given;
    words[i] = shell_quoted(words[i]);
  }
  if (is_changed) context.command = join(words, " ");

  const auto clean = [&](std::string& text) {
    for (const std::string& secret : secrets) hide_secret(text, secret);
    text = without_home(std::move(text));
  };
  clean(context.label);
  for (auto& [name, text] : context.details) clean(text);
  for (SourceFile& source : context.sources) clean(source.file);
  std::ranges::for_each(context.warnings, clean);
  for (CaseResult& result : results.cases) {
    for (std::string* text :
         {&result.verdict.reason, &result.idea, &result.input, &result.reference.differs})
      clean(*text);
    result.saved_to = without_home(result.saved_to);
    for (auto& [name, value] : result.params) {
      if (auto* text = std::get_if<std::string>(&value)) *text = without_home(*text);
    }
    std::ranges::for_each(result.warnings, clean);
    for (auto& [name, family] : result.probes) clean(family.note);
    for (KernelTime& kernel : result.kernels) clean(kernel.name);
    if (auto& counters = result.counters) counters->report = without_home(counters->report);
  }
  return results;
}

}  // namespace assay
