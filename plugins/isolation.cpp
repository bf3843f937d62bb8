#include "plugins/isolation.hpp"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <map>
#include <set>
#include <span>
#include <vector>

#include "assay/error.hpp"
#include "base/files.hpp"
#include "base/format.hpp"
#include "base/text.hpp"
#include "device/host_state.hpp"
#include "plugins/installation.hpp"
#include "plugins/self_contained.hpp"
#include "plugins/shared_object.hpp"

namespace assay {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t kMaxPluginBytes = std::int64_t{1} << 32;

// Links to what lies around `file`, as far up as its search path climbs, so that $ORIGIN and the
// files beside it are as they were. Returns the place that is left for it.
fs::path mirror_around(const fs::path& file, const std::string& search_path, const fs::path& root) {
  std::ptrdiff_t levels = 0;
  for (const std::string& entry : split(search_path, ':')) {
    levels = std::max(levels, std::ranges::count(split(entry, '/'), ".."));
  }
  const fs::path place = root / file.relative_path();
  make_folder(place.parent_path());
  for (fs::path own = file; levels-- >= 0 && own.has_relative_path(); own = own.parent_path()) {
    std::error_code ignored;
    for (const fs::path& other : fs::directory_iterator(own.parent_path(), ignored)) {
      if (other != own) fs::create_symlink(other, root / other.relative_path(), ignored);
    }
  }
  return place;
}

void* handle_of(const std::string& name) { return dlopen(name.c_str(), RTLD_NOW | RTLD_NOLOAD); }

fs::path file_of(void* handle) {
  link_map* map = nullptr;
  dlinfo(handle, RTLD_DI_LINKMAP, static_cast<void*>(&map));
  return map->l_name;
}

// Where the loader would have found `name` for the plug-in, had it looked; empty if nowhere.
fs::path found_for(void* plugin, const std::string& name) {
  Dl_serinfo size{};
  dlinfo(plugin, RTLD_DI_SERINFOSIZE, &size);
  std::vector<Dl_serinfo> storage(size.dls_size / sizeof size + 1, size);
  dlinfo(plugin, RTLD_DI_SERINFO, storage.data());
  const Dl_serpath* folders = storage[0].dls_serpath;
  for (const Dl_serpath& folder : std::span(folders, size.dls_cnt)) {
    if (std::error_code ignored; exists(fs::path(folder.dls_name) / name, ignored))
      return fs::path(folder.dls_name) / name;
  }
  return {};
}

// A process holds one library of each name, so a second plug-in would get the first one's.
void refuse_namesakes(void* plugin, const std::vector<std::string>& shared) {
  for (const std::string& name : shared) {
    const fs::path own = found_for(plugin, name);
    const fs::path loaded = file_of(handle_of(name));
    if (own.empty() || equivalent(own, loaded) ||
        read_file(own, kMaxPluginBytes) == read_file(loaded, kMaxPluginBytes))
      continue;
    throw InputError(fmt::format(
        "it needs {}, and an earlier plug-in has loaded another library of that name. Give the two "
        "different names, or link them statically",
        fs::canonical(own).string()));
  }
}

// A function in one of the plug-in's own libraries loses to libassay's of the same name.
void refuse_shadowed(void* plugin, const std::vector<std::string>& symbols) {
  for (const std::string& name : symbols) {
    Dl_info own{};
    Dl_info used{};
    const bool shadowed =
        name.find("5assay") != std::string::npos &&
        dladdr(dlsym(plugin, name.c_str()), &own) != 0 &&
        dladdr(dlsym(RTLD_DEFAULT, name.c_str()), &used) != 0 && own.dli_fbase != used.dli_fbase &&
        equivalent(fs::path(used.dli_fname).parent_path(), installation().library.parent_path());
    if (!shadowed) continue;
    throw InputError(
        fmt::format("its library {} defines {}, and assay's own would run instead. Rename it, or "
                    "link that code "
                    "statically",
                    fs::canonical(own.dli_fname).string(), demangled(name)));
  }
}

// Those of the standard library and its like are meant to be shared.
bool is_of_a_common_library(const std::string& name) {
  return std::ranges::any_of(split("std __gnu_cxx fmt thrust cub cuda assay c10 at", ' '),
                             [&](const std::string& space) {
                               return name.starts_with(space + "::") ||
                                      name.find(" " + space + "::") < name.find_first_of("(<");
                             });
}

// Only the plug-in itself is bound to its own statics. Its libraries would share theirs.
void refuse_shared_statics(const std::vector<std::string>& brought) {
  constexpr std::int64_t kMaxReadBytes = 64 << 20;
  static std::map<std::string, fs::path> owners;
  std::map<std::string, fs::path> own;
  for (const std::string& library : brought) {
    const fs::path file = fs::canonical(file_of(handle_of(library)));
    if (std::cmp_greater(file_size(file), kMaxReadBytes)) continue;
    std::string bytes = read_file(file, kMaxReadBytes);
    for (const std::string& symbol : bind_to_itself(bytes).statics) {
      own.emplace(symbol, file);
      if (!owners.contains(symbol) || is_of_a_common_library(demangled(symbol))) continue;
      throw InputError(fmt::format(
          "its library {} would share {} with an earlier plug-in's, {}. Compile them with "
          "-fno-gnu-unique, or link them statically",
          file.string(), demangled(symbol), owners.at(symbol).string()));
    }
  }
  owners.merge(own);
}

std::string explained(const std::string& cause) {
  constexpr std::string_view kUndefined = "undefined symbol: ";
  if (!cause.starts_with(kUndefined)) return cause;
  const std::string name = demangled(cause.substr(kUndefined.size()));
  const bool ours =
      name.find("assay::plugin_interface") != std::string::npos || name.starts_with("assay::");
  return fmt::format("nothing defines {}. {}", name,
                     ours ? "If it was built against an incompatible build of assay, build it again"
                          : "Add the file that does with --link");
}

}  // namespace

IsolatedLibrary::IsolatedLibrary(std::string bytes, std::unique_ptr<Workshop> workshop)
    : workshop_(std::move(workshop)),
      search_path_(bind_to_itself(bytes).search_path),
      path_(copy_.path()) {
  copy_.append(bytes);
}

IsolatedLibrary::IsolatedLibrary(const fs::path& file)
    : IsolatedLibrary(read_file(file, kMaxPluginBytes), std::make_unique<Workshop>()) {
  const fs::path real = fs::canonical(fs::absolute(file).parent_path()) / file.filename();
  const fs::path place = mirror_around(real, search_path_, workshop_->folder());
  fs::create_symlink(path_, place);
  path_ = place;
}

bool load_isolated(const std::string& path) {
  static std::set<std::string> brought_by_plugins;
  std::string bytes = read_file(path, kMaxPluginBytes);
  const Imports imports = bind_to_itself(bytes);
  std::vector<std::string> brought;
  std::vector<std::string> shared;
  for (const std::string& name : imports.libraries) {
    if (handle_of(name) == nullptr) {
      brought_by_plugins.insert(name);
      brought.push_back(name);
    } else if (brought_by_plugins.contains(name) && name.find('/') == std::string::npos) {
      shared.push_back(name);
    }
  }
  // Loading code that was built with -ffast-math turns on flush-to-zero, for one.
  const HostState before(false);
  void* plugin = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  before.restore();
  if (plugin == nullptr) throw InputError(explained(with_replaced(dlerror(), path + ": ", "")));
  refuse_namesakes(plugin, shared);
  refuse_shadowed(plugin, imports.symbols);
  refuse_shared_statics(brought);
  return is_self_contained(plugin, imports.symbols);
}

}  // namespace assay
