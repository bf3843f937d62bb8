#include "run/source_state.hpp"

#include <algorithm>
#include <filesystem>

#include "base/process.hpp"
#include "base/scoped_variable.hpp"
#include "base/text.hpp"

namespace assay {
namespace {

namespace fs = std::filesystem;

Finished ask_git(const std::string& git, const fs::path& folder, std::vector<std::string> words) {
  // A hook has these set, for its own repository and relative to its own folder.
  const ScopedVariable repository("GIT_DIR", std::nullopt);
  const ScopedVariable tree("GIT_WORK_TREE", std::nullopt);
  const ScopedVariable index("GIT_INDEX_FILE", std::nullopt);
  // Without locks, since the shards of a run all ask at once.
  words.insert(words.begin(), {git, "--no-optional-locks", "--literal-pathspecs", "-C", folder});
  return run_program(words);
}

SourceFile source_state(const std::string& file) {
  constexpr std::string_view kCommitLead = "# branch.oid ";
  SourceFile source{file};
  std::error_code error;
  const fs::path path = fs::canonical(file, error);
  const auto git = find_program("git");
  if (error || !git) return source;
  // Any change counts, since the file may include any other. Untracked files, such as results,
  // don't.
  const Finished status = ask_git(*git, path.parent_path(),
                                  {"status", "--porcelain=v2", "--branch", "--untracked-files=no"});
  if (!status.succeeded) return source;
  for (const std::string& line : split(status.printed, '\n')) {
    if (line.starts_with(kCommitLead) && !line.ends_with("(initial)"))
      source.commit = line.substr(kCommitLead.size(), kCommitDigits);
    source.dirty |= line.starts_with("1 ") || line.starts_with("2 ") || line.starts_with("u ");
  }
  if (source.commit.empty()) return {file};
  // Nobody commits the library that they built.
  const std::string name = path.filename();
  if (!source.dirty && !name.ends_with(".so") && name.find(".so.") == std::string::npos) {
    source.dirty =
        !ask_git(*git, path.parent_path(), {"ls-files", "--error-unmatch", "--", name}).succeeded;
  }
  return source;
}

}  // namespace

std::vector<SourceFile> source_states(const std::vector<UsersFile>& files) {
  std::vector<SourceFile> sources;
  for (const UsersFile& file : files) {
    if (std::ranges::count(sources, file.path, &SourceFile::file) == 0)
      sources.push_back(source_state(file.path));
  }
  return sources;
}

}  // namespace assay
