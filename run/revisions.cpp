#include "run/revisions.hpp"

#include "assay/error.hpp"
#include "base/files.hpp"
#include "base/format.hpp"
#include "base/process.hpp"
#include "base/scoped_variable.hpp"
#include "base/text.hpp"

namespace assay {
namespace {

namespace fs = std::filesystem;

std::string git(Words words) {
  const auto path = find_program("git");
  if (!path) throw MachineError("git was not found, and REV:path needs it");
  words.insert(words.begin(), *path);
  const Finished finished = run_program(words);
  if (!finished.succeeded) throw InputError(std::string(trim(finished.printed)));
  return std::string(trim(finished.printed));
}

// Through an index of its own, since `git archive` leaves out what is marked export-ignore.
void check_out(const fs::path& repository, const std::string& commit, const fs::path& tree) {
  const Workshop workshop;
  const ScopedVariable index("GIT_INDEX_FILE", workshop / "index");
  make_folder(tree);
  git({"-C", repository, "read-tree", commit});
  git({"-C", repository, "checkout-index", "--all", "--force", "--prefix=" + (tree / "").string()});
}

// A submodule that is not checked out today stays empty, as it is for the other side.
void check_out_with_submodules(const fs::path& top, const std::string& commit,
                               const fs::path& tree) {
  struct Part {
    fs::path path;
    std::string commit;
  };
  constexpr std::string_view kSubmodule = "160000 commit ";
  for (std::vector<Part> left{{"", commit}}; !left.empty();) {
    const Part part = left.back();
    left.pop_back();
    const fs::path repository = top / part.path;
    if (!exists(repository / ".git")) continue;
    try {
      check_out(repository, part.commit, tree / part.path);
    } catch (const InputError& error) {
      if (part.path.empty()) throw;
      throw InputError(fmt::format(
          "it needs the commit {} of the submodule {} ({}). Fetch it: git -C {} fetch origin {}",
          part.commit, part.path.string(), error.what(), shell_quoted(repository.string()),
          part.commit));
    }
    for (const std::string& entry :
         split(git({"-C", repository, "ls-tree", "-rz", part.commit}), '\0')) {
      if (!entry.starts_with(kSubmodule)) continue;
      const std::size_t tab = entry.find('\t');
      left.push_back({part.path / entry.substr(tab + 1),
                      entry.substr(kSubmodule.size(), tab - kSubmodule.size())});
    }
  }
}

// Such as a generated header, or data beside a script.
void link_untracked(const fs::path& top, const fs::path& tree) {
  for (std::string name :
       split(git({"-C", top, "ls-files", "-z", "--others", "--directory"}), '\0')) {
    if (name.ends_with('/')) name.pop_back();
    std::error_code ignored;  // the revision may have a file there, or lack the folder
    if (!name.ends_with("__pycache__")) fs::create_symlink(top / name, tree / name, ignored);
  }
}

void unpack(const fs::path& top, const std::string& commit, const fs::path& tree) {
  if (exists(tree / ".git")) return;
  // A hook has these set, and they would lead from a submodule to its own repository.
  const ScopedVariable repository("GIT_DIR", std::nullopt);
  const ScopedVariable working_tree("GIT_WORK_TREE", std::nullopt);
  check_out_with_submodules(top, commit, tree);
  link_untracked(top, tree);
  write_file(tree / ".git", "");  // it is whole, and belongs to no repository around it
}

fs::path from_top(const Revision& revision, const fs::path& today) {
  return fs::weakly_canonical(fs::absolute(today))
      .lexically_relative(revision.version.flags.working_tree);
}

// What the revision lacks, such as a build folder, stays as it is.
void take_paths_from(Revision& revision) {
  const auto move = [&](std::string& word, std::size_t path_at) {
    if (const fs::path then = revision.earlier(word.substr(path_at)); !then.empty())
      word = word.substr(0, path_at) + then.string();
  };
  CompilerFlags& flags = revision.version.flags;
  for (Words* paths : {&flags.include_folders, &flags.linked}) {
    for (std::string& path : *paths) move(path, 0);
  }
  for (std::string& flag : flags.raw) {
    if (flag.starts_with("-I")) move(flag, 2);
  }
}

}  // namespace

bool Revision::has_place_for(const fs::path& today) const {
  return !commit.empty() && !today.empty() && *from_top(*this, today).begin() != "..";
}

fs::path Revision::earlier(const fs::path& today) const {
  if (!has_place_for(today)) return {};
  const fs::path then = (version.flags.revision_tree / from_top(*this, today)).lexically_normal();
  std::error_code ignored;
  return exists(then) && !equivalent(then, today, ignored) ? then : fs::path();
}

Revision resolve_revision(const std::string& given, Version version, const CompilerFlags& flags,
                          std::shared_ptr<Checkouts>& checkouts) {
  Revision revision{{version, given, flags}};
  const std::size_t colon = given.find(':');
  if (std::error_code ignored; colon == std::string::npos || fs::exists(given, ignored))
    return revision;
  with_context(given, [&] {
    if (colon == 0) throw InputError("it names no revision, such as HEAD");
    const fs::path top = revision.version.flags.working_tree =
        fs::canonical(git({"rev-parse", "--show-toplevel"}));
    revision.commit =
        git({"rev-parse", "--verify", "--end-of-options", given.substr(0, colon) + "^{commit}"});
    if (!checkouts) checkouts = std::make_shared<Checkouts>();
    const fs::path tree = revision.version.flags.revision_tree =
        checkouts->folder() / revision.commit;
    unpack(top, revision.commit, tree);
    const std::string path = given.substr(colon + 1);
    const bool is_from_top = !path.starts_with("./") && !path.starts_with("../") &&
                             !revision.earlier(top / path).empty();
    revision.version.path = revision.earlier(is_from_top ? top / path : fs::path(path));
    if (!fs::is_regular_file(revision.version.path))
      throw InputError("that revision has no such file");
    take_paths_from(revision);
  });
  return revision;
}

}  // namespace assay
