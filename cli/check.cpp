// assay check: judge case folders whose output any program wrote.
#include <algorithm>
#include <filesystem>
#include <memory>

#include "assay/error.hpp"
#include "base/format.hpp"
#include "base/text.hpp"
#include "cli/command.hpp"
#include "results/doubts.hpp"
#include "run/supervisor.hpp"

namespace assay::cli::check_command {
namespace {

namespace fs = std::filesystem;

// A folder of case folders, such as `validate --export` writes, stands for all of them.
std::vector<fs::path> case_folders(const std::vector<std::string>& arguments) {
  std::vector<fs::path> folders;
  for (const fs::path argument : arguments) {
    std::vector<fs::path> inside;
    if (std::error_code ignored; !exists(argument / "case.json", ignored)) {
      for (const auto& entry : fs::directory_iterator(argument, ignored)) {
        if (exists(entry.path() / "case.json", ignored)) inside.push_back(entry.path());
      }
    }
    if (inside.empty()) inside.push_back(argument);
    std::ranges::sort(inside);
    folders.insert(folders.end(), inside.begin(), inside.end());
  }
  return folders;
}

Status check_one(const fs::path& path, Supervisor& supervisor) {
  CaseResult result;
  const auto hears = [&](const Message& message) {
    if (const auto* note = std::get_if<Note>(&message)) print_message("note: " + note->text);
    if (const auto* judged = std::get_if<CaseResult>(&message)) result = *judged;
  };
  const auto loss = supervisor.ask(Job{{.input = path}, Task::kCheck}, {hears});
  const Verdict& verdict = loss ? loss->verdict : result.verdict;
  const std::string bound =
      result.plain_tolerance.empty()
          ? fmt::format("{} bound{}", result.accuracy,
                        result.bound_kind == "statistical" ? ", which is statistical" : "")
          : "plain tolerance (" + result.plain_tolerance + ")";
  print_result(fmt::format(
      "{:<8} {}{}\n", status_name(verdict.status), path.string(),
      loss ? ""
           : fmt::format(": {}, {:.2g} of the {}", result.problem, verdict.bound_used, bound)));
  if (!verdict.reason.empty()) print_result(fmt::format("         {}\n", verdict.reason));
  for (const std::string& doubt : doubts_about({}, {.verdict = verdict}))
    print_result(fmt::format("         warning: {}\n", doubt));
  return verdict.status;
}

int check(const std::vector<std::string>& arguments, Host& host) {
  host.catalog();  // a file that does not load is no fault of a folder
  Supervisor supervisor(host);
  const std::vector<fs::path> folders = case_folders(arguments);
  std::int64_t failed = 0;
  std::int64_t unreadable = 0;
  for (const fs::path& folder : folders) {
    try {
      failed += is_failure(check_one(folder, supervisor)) ? 1 : 0;
    } catch (const InputError& error) {
      print_message(fmt::format("assay: {}", error.what()));
      ++unreadable;
    }
  }
  const std::int64_t judged = std::ssize(folders) - unreadable;
  if (judged > 0) {
    print_result(fmt::format("{}: {} passed, {} failed{}\n", counted(std::ssize(folders), "folder"),
                             judged - failed, failed,
                             unreadable > 0 ? fmt::format(", {} unreadable", unreadable) : ""));
    print_result(
        "Only the files were judged. These guards could not be applied: guard zones, poisoned "
        "outputs and\nscratch, unchanged inputs, the decoy input, and further launches.\n");
  }
  if (unreadable > 0) return kBadInput;
  return failed > 0 ? kVerdictFailed : kAllWell;
}

Action define(Arguments& arguments) {
  auto folders = std::make_shared<std::vector<std::string>>();
  arguments.list("DIR", "", *folders, "A case folder, or a folder of them");
  arguments.require("DIR");
  return [folders](const Invocation& invocation) { return check(*folders, invocation.host); };
}

const RegisterSubcommand subcommand{
    {"check", "Judge case folders whose output any program wrote",
     "  assay simulate gray_scott --set steps=100 --out case && assay check case", define}};

}  // namespace
}  // namespace assay::cli::check_command
