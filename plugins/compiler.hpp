// Compiling a user's sources, and linking them into a plug-in.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "plugins/toolchain.hpp"
#include "plugins/workshop.hpp"

namespace assay {

struct CompilerFlags {
  Words include_folders;
  Words definitions;
  Words library_folders;
  Words libraries;
  Words linked;  // --link: further sources, objects and libraries
  Words raw;     // --cflag
  // For a source from a git revision: where that is unpacked, and where today's files are.
  std::filesystem::path revision_tree;
  std::filesystem::path working_tree;
};

struct Compiled {
  std::string library;   // its bytes; empty if it did not compile
  std::string messages;  // the compiler's own; none for what the cache had
};

bool is_source(const std::filesystem::path& file);
// `source`, and those among the linked files.
Words sources_of(const std::filesystem::path& source, const CompilerFlags& flags);

// Objects come from the cache if the compiler would see the same text as when it made them. The
// linker always runs, so nothing that it reads can be stale. The library may refer to `workshop`.
// Safe to call from several threads. Throws InputError if a file cannot be read.
Compiled compile_plugin(const Toolchain& toolchain, const std::filesystem::path& source,
                        const CompilerFlags& flags, Workshop& workshop);

// Every source and header that the compilations of this process have read.
Words files_compiled();

// A digest of the source after the preprocessor; none if that fails.
std::optional<std::string> preprocessed_digest(const Toolchain& toolchain,
                                               const std::filesystem::path& source,
                                               const CompilerFlags& flags);

}  // namespace assay
