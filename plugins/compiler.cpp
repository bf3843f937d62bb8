#include "plugins/compiler.hpp"

#include <algorithm>
#include <future>
#include <mutex>
#include <set>

#include "assay/error.hpp"
#include "base/digest.hpp"
#include "base/files.hpp"
#include "base/format.hpp"
#include "base/text.hpp"
#include "plugins/compile_cache.hpp"
#include "plugins/installation.hpp"

namespace assay {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t kMaxBuiltBytes = std::int64_t{1} << 30;

void append(Words& words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
}

// As a header, since a value may hold anything.
std::string as_header(const Words& definitions) {
  std::string text;
  for (const std::string& definition : definitions) {
    const std::size_t equals = definition.find('=');
    const std::string name = definition.substr(0, equals);
    text += fmt::format("#undef {}\n#define {} {}\n", name.substr(0, name.find('(')), name,
                        equals == std::string::npos ? "1" : definition.substr(equals + 1));
  }
  return text;
}

std::mutex compiled_mutex;
std::set<std::string> compiled_files;

void note_compiled(const Words& files) {
  const std::scoped_lock lock(compiled_mutex);
  compiled_files.insert(files.begin(), files.end());
}

// One source file on its way to an object.
class Unit {
 public:
  Unit(const Toolchain& toolchain, const fs::path& source, const CompilerFlags& flags)
      : source_(fs::absolute(source)),
        command_(toolchain.command),
        is_nvcc_(toolchain.is_nvcc),
        flags_(flags) {
    open_file(source);
    if (source.extension() == ".c") {
      std::erase(command_, "-std=c++20");
      append(command_, {"-x", "c"});
    }
    Words folders{installation().headers};
    if (!is_plain_path(source_.string())) folders.push_back(source_.parent_path());
    append(folders, flags.include_folders);
    append(command_, flags.raw);

    Words key = command_;
    append(key, {toolchain.identity, source_, as_header(flags.definitions)});
    for (const std::string& folder : folders) key.push_back(fs::absolute(folder));
    // A flag may name a file of further flags, or a path from the current folder.
    for (const std::string& flag : flags.raw) {
      const std::string file = flag.substr(flag.find_last_of("@=") + 1);
      std::error_code ignored;
      key.push_back(fs::is_regular_file(file, ignored) ? read_file(file, kMaxBuiltBytes) : "");
    }
    key_ = join(key, {"\0", 1});

    write_file(workshop_ / "definitions.h", as_header(flags.definitions));
    append(command_, {"-include", workshop_ / "definitions.h", workshop_.name_for(source_)});
    for (const std::string& folder : folders) command_.push_back("-I" + workshop_.name_for(folder));
  }

  Compiled compile() const {
    const CacheEntry entry(key_);
    const fs::file_time_type began = last_write_time(workshop_ / "definitions.h");
    // An edit shows in the files that were read last time. Only the preprocessor knows of a header
    // that has come or gone since.
    const std::shared_future<std::string> seen =
        std::async(std::launch::async, [this] { return digest_as_seen(); });
    if (auto cached = entry.object(); cached && cached->preprocessed == seen.get()) {
      require_one_revision();
      return {std::move(cached->bytes), ""};
    }
    const Finished finished = run({"-c", "-o", output()});
    if (!finished.succeeded) return {"", finished.printed};
    Compiled compiled{read_file(output(), kMaxBuiltBytes), finished.printed};
    seen.wait();
    require_one_revision();
    if (!seen.get().empty()) entry.keep({compiled.library, seen.get()}, dependencies(), began);
    return compiled;
  }

  std::optional<std::string> preprocess() const {
    if (!run({"-E", "-o", output()}).succeeded) return std::nullopt;
    Digest digest;
    for (const std::string& line : split(read_file(output(), kMaxBuiltBytes), '\n')) {
      if (!line.starts_with("# ") && !trim(line).empty()) digest.add(line);
    }
    return digest.hex();
  }

 private:
  std::string rule() const { return workshop_ / "unit.d"; }
  std::string output() const { return workshop_ / "unit.o"; }

  Finished run(const Words& more) const {
    Words command = command_;
    append(command, more);
    return workshop_.run(command);
  }

  // Of what the preprocessor gives, in each of nvcc's passes. It writes rule() too. Empty if that
  // fails, or if the assembler would read a file that neither shows.
  std::string digest_as_seen() const {
    const fs::path passes = workshop_ / "passes";
    make_folder(passes);
    if (!run(is_nvcc_ ? Words{"-M", "-MF", rule(), "--keep", "--keep-dir", passes}
                      : Words{"-E", "-MD", "-MF", rule(), "-o", passes / "unit.ii"})
             .succeeded)
      return "";
    note_compiled(dependencies());
    Digest digest;
    for (const fs::path& pass : std::set<fs::path>(fs::directory_iterator(passes), {})) {
      const std::string text = read_file(pass, kMaxBuiltBytes);
      if (text.find(".incbin") != std::string::npos) return "";
      digest.add(with_replaced(text, workshop_.folder().string(), ""));
    }
    return digest.hex();
  }

  // A path in a variable, an #include or a flag can lead from a revision back to today's files.
  void require_one_revision() const {
    if (flags_.revision_tree.empty()) return;
    for (const fs::path file : dependencies()) {
      const fs::path inside = file.lexically_relative(flags_.working_tree);
      const fs::path then = flags_.revision_tree / inside;
      if (*inside.begin() == ".." || !is_regular_file(then) ||
          read_file(then, kMaxBuiltBytes) == read_file(file, kMaxBuiltBytes))
        continue;
      throw InputError(fmt::format(
          "the revision would be built with today's {}, which has changed since. Include it by a "
          "relative path, and give its folder with -I",
          inside.string()));
    }
  }

  // Through their links and in their order, so that a link which is pointed elsewhere shows.
  Words dependencies() const {
    Words files{fs::canonical(source_)};
    for (const std::string& name : parse_dependencies(read_file(rule(), kMaxBuiltBytes))) {
      const fs::path file = fs::weakly_canonical(name);
      if (file.parent_path() != workshop_.folder()) files.push_back(file);
    }
    return files;
  }

  fs::path source_;
  Words command_;
  bool is_nvcc_;
  const CompilerFlags& flags_;
  std::string key_;
  Workshop workshop_;
};

// What follows the objects on the linker's command line.
Words libraries_for(const CompilerFlags& flags, Workshop& workshop) {
  Words words;
  const auto search_at_run_time = [&](const std::string& name) {
    append(words, {"-Xlinker", "-rpath=" + name});
  };
  for (const fs::path file : flags.linked) {
    if (is_source(file) || file.extension() == ".c") continue;
    open_file(file);
    if (file.extension() != ".o" && file.extension() != ".a") {
      search_at_run_time(workshop.name_for(fs::absolute(file).parent_path()));
      words.emplace_back("-Xlinker");  // nvcc knows no name such as libx.so.1
    }
    words.push_back(workshop.name_for(file));
  }
  for (const std::string& folder : flags.library_folders) {
    const std::string name = workshop.name_for(folder);
    words.push_back("-L" + name);
    search_at_run_time(name);
  }
  for (const std::string& library : flags.libraries) words.push_back("-l" + library);
  return words;
}

}  // namespace

Words files_compiled() {
  const std::scoped_lock lock(compiled_mutex);
  return {compiled_files.begin(), compiled_files.end()};
}

bool is_source(const fs::path& file) {
  return std::set<fs::path>{".cu", ".cpp", ".cc", ".cxx"}.contains(file.extension());
}

Words sources_of(const fs::path& source, const CompilerFlags& flags) {
  Words sources{source};
  for (const fs::path file : flags.linked) {
    if (is_source(file) || file.extension() == ".c") sources.push_back(file);
  }
  return sources;
}

Compiled compile_plugin(const Toolchain& toolchain, const fs::path& source,
                        const CompilerFlags& flags, Workshop& workshop) {
  const Words libraries = libraries_for(flags, workshop);
  std::vector<std::future<Compiled>> units;
  for (const std::string& file : sources_of(source, flags)) {
    units.push_back(std::async(std::launch::async,
                               [&, file] { return Unit(toolchain, file, flags).compile(); }));
  }
  Words command = toolchain.command;
  std::string messages;
  for (std::size_t i = 0; i < units.size(); ++i) {
    const Compiled unit = units[i].get();
    if (unit.library.empty()) return unit;
    messages += unit.messages;
    command.push_back(workshop / fmt::format("unit{}.o", i));
    write_file(command.back(), unit.library);
  }
  // Linking device code takes a second, and only flags or further files can bring such code.
  if (toolchain.is_nvcc && flags.raw.empty() && libraries.empty() && !toolchain.has_hidden_flags) {
    command.emplace_back("--no-device-link");
  } else if (toolchain.is_nvcc) {
    // Its local symbols hold the names of temporary files, which would make every build another.
    append(command, {"-Xlinker", "--discard-all"});
  }
  append(command, {"-shared", "-o", workshop / "plugin.so"});
  append(command, libraries);
  if (!toolchain.runtime.empty()) {
    const std::string folder = workshop.name_for(toolchain.runtime.parent_path());
    append(command, {"-L" + folder, "-Xlinker", "-rpath=" + folder, "-Xlinker",
                     "-l:" + toolchain.runtime.filename().string()});
  }
  append(command, flags.raw);
  const Finished linked = workshop.run(command);
  Compiled plugin{linked.succeeded ? read_file(workshop / "plugin.so", kMaxBuiltBytes) : "",
                  messages + linked.printed};
  fs::remove(workshop / "plugin.so");
  return plugin;
}

std::optional<std::string> preprocessed_digest(const Toolchain& toolchain, const fs::path& source,
                                               const CompilerFlags& flags) {
  return Unit(toolchain, source, flags).preprocess();
}

}  // namespace assay
