#include "cli/command.hpp"

#include <CLI/CLI.hpp>

#include <cerrno>
#include <cstdio>
#include <system_error>

#include "assay/error.hpp"
#include "base/build_info.hpp"
#include "base/format.hpp"
#include "base/text.hpp"
#include "cli/options.hpp"
#include "core/settings.hpp"

namespace assay::cli {
namespace {

std::vector<Subcommand>& subcommands() {
  static std::vector<Subcommand> all;
  return all;
}

Value checked_number(const Param& param, const std::string& text) {
  return checked_value(param, parse_number(text).value_or(text));
}

// Google Benchmark's users will try its flags.
void refuse_foreign_flags(const std::vector<std::string>& words) {
  for (const std::string& word : words) {
    const std::string flag = word.substr(0, word.find('='));
    if (!flag.starts_with("--benchmark_") || flag == "--benchmark_filter" ||
        flag == "--benchmark_repetitions" || flag == "--benchmark_out") {
      continue;
    }
    throw InputError(fmt::format(
        "{} is not supported. `assay run` takes --benchmark_filter, --benchmark_repetitions and "
        "--benchmark_out. For the rest, use --samples, --repeat, --warm, --dry-run, --label, --out "
        "or `assay report --format`",
        flag));
  }
}

void refuse_unknown_command(const std::string& word) {
  std::vector<std::string> names;
  for (const Subcommand& subcommand : subcommands()) names.emplace_back(subcommand.name);
  if (word.starts_with('-') || std::ranges::count(names, word) > 0) return;
  throw InputError(
      fmt::format("unknown command '{}'. Did you mean '{}'?", word, nearest_name(word, names)));
}

}  // namespace

void Arguments::flag(const std::string& name, bool& value, const std::string& help) {
  app_.add_flag_callback(
      name, [&value] { value = true; }, help);
}

void Arguments::text(const std::string& name, const std::string& label, std::string& value,
                     const std::string& help) {
  const auto store = [name, &value](const std::string& text) {
    // An unset shell variable must not silently turn into the default.
    if (text.empty()) throw InputError(name + " is empty");
    value = text;
  };
  app_.add_option_function<std::string>(name, store, help)->type_name(label);
}

void Arguments::choice(const std::string& name, const std::vector<std::string>& choices,
                       std::string& value, const std::string& help) {
  const auto store = [param = choice_param(name, choices), &value](const std::string& text) {
    value = format_value(checked_value(param, text));
  };
  app_.add_option_function<std::string>(name, store, help)->type_name(join(choices, "|"));
}

void Arguments::list(const std::string& name, const std::string& label,
                     std::vector<std::string>& values, const std::string& help) {
  // An option takes one value each time, so that it does not swallow the selectors after it.
  app_.add_option(name, values, help)->type_name(label)->allow_extra_args(!name.starts_with('-'));
}

void Arguments::integer(const std::string& name, std::int64_t& value, double min, double max,
                        const std::string& help) {
  const Param param = integer_param(split(name, ',')[0], 0, "", min, max);
  const auto store = [param, &value](const std::string& text) {
    value = std::get<std::int64_t>(checked_number(param, text));
  };
  app_.add_option_function<std::string>(name, store, help)->type_name("N");
}

void Arguments::seconds(const std::string& name, double& value, const std::string& help) {
  const auto store = [param = real_param(name, 0, "", 1e-3, 1e9), &value](const std::string& text) {
    value = std::get<double>(checked_number(param, text));
  };
  app_.add_option_function<std::string>(name, store, help)->type_name("SECONDS");
}

void Arguments::require(const std::string& name) { app_.get_option(name)->required(); }

RegisterSubcommand::RegisterSubcommand(const Subcommand& subcommand) {
  subcommands().push_back(subcommand);
}

int dispatch(std::vector<std::string> words) {
  CLI::App app("Validates, times and compares CUDA kernels that do the same job.", "assay");
  app.set_version_flag("--version",
                       fmt::format("assay {} ({})", build_info().version, build_info().commit));
  app.footer(
      "Exit codes: 0 all well, 1 a verdict failed, 2 bad arguments or input, 3 the machine lacks\n"
      "something that was asked for. Each command has a --help with examples.");
  app.require_subcommand(1);

  std::string command_line = "assay";
  for (const std::string& word : words) command_line += " " + shell_quoted(word);
  std::vector<std::string> passed_on;
  PluginRequest plugins;
  std::map<const CLI::App*, Action> actions;
  std::map<const CLI::App*, std::function<void(PluginRequest&)>> additions;
  for (const Subcommand& subcommand : subcommands()) {
    CLI::App* command = app.add_subcommand(subcommand.name, subcommand.about);
    command->footer(std::string("Examples:\n") + subcommand.examples);
    Arguments arguments(*command);
    actions[command] = subcommand.define(arguments);
    additions[command] = arguments.before_loading;
    declare_plugins(arguments, plugins);
    const auto dashes = std::ranges::find(words, "--");
    if (subcommand.passes_on && dashes != words.end() && words[0] == subcommand.name) {
      passed_on.assign(dashes + 1, words.end());
      words.erase(dashes, words.end());
    }
  }
  if (words.empty()) throw InputError("a command is needed\n\n" + app.help());
  refuse_unknown_command(words[0]);
  refuse_foreign_flags(words);
  try {
    app.parse(std::vector<std::string>(words.rbegin(), words.rend()));
  } catch (const CLI::Success& done) {
    return app.exit(done);
  } catch (const CLI::ParseError& error) {
    throw InputError(fmt::format("{}. See `assay {}--help`", error.what(),
                                 words[0].starts_with('-') ? "" : words[0] + " "));
  }

  const CLI::App* command = app.get_subcommands().at(0);
  const auto given = [command](const char* name) {
    const CLI::Option* option = command->get_option_no_throw(name);
    return option != nullptr && !option->empty() ? option->results().back() : "";
  };
  plugins.capabilities = [&] {
    return capabilities_for(given("--device"), given("--shard") == "auto");
  };
  if (additions.at(command)) additions.at(command)(plugins);
  Host host(plugins, print_message);
  return actions.at(command)({command_line, print_result, print_message, host, passed_on});
}

void print_result(std::string_view text) {
  const bool written =
      std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0;
  // A reader that has had enough, such as `head`, is no reason to lose a run.
  if (written || errno == EPIPE) return;
  throw MachineError("cannot write to standard output: " + std::generic_category().message(errno));
}

void print_message(std::string_view line) {
  std::fputs((std::string(line) + "\n").c_str(), stderr);
}

}  // namespace assay::cli
