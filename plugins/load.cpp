#include "plugins/load.hpp"

#include <dlfcn.h>

#include <filesystem>
#include <set>

#include "assay/error.hpp"
#include "base/format.hpp"
#include "plugins/installation.hpp"
#include "plugins/isolation.hpp"
#include "plugins/python/bridge.hpp"

namespace assay {
namespace {

// Stands in for a variant whose setting did not compile, so that its cases are listed as skipped.
void register_absent(RegisteredVariant sibling, const std::string& reason) {
  sibling.tuning.clear();
  sibling.declines = [reason](const Params&) { return reason; };
  register_variant(std::move(sibling));
}

class Loader {
 public:
  explicit Loader(const Load& load) : load_(load) {}

  // Global, so that a user's copy of one of their kernels finds what that calls.
  void add_built_ins() {
    note_code(
        register_as(
            "", Version::kBoth,
            [] {
              if (dlopen(installation().built_ins.c_str(), RTLD_NOW | RTLD_GLOBAL) == nullptr)
                throw MachineError(fmt::format("cannot load the built-in problems: {}", dlerror()));
            }),
        true);
  }

  void add(const Plugin& plugin) {
    if (!plugin.failure.empty()) {
      register_as(plugin.tuning, plugin.version, [&] {
        for (const RegisteredVariant* sibling : last_.variants)
          register_absent(*sibling, plugin.failure);
      });
      return;
    }
    // It may be a library of an earlier one.
    const bool is_script = plugin.library.empty();
    if (!is_script &&
        dlopen(std::filesystem::absolute(plugin.given).c_str(), RTLD_NOW | RTLD_NOLOAD) != nullptr)
      return;
    bool self_contained = false;
    last_ = register_as(plugin.tuning, plugin.version, [&] {
      with_context("cannot load " + plugin.given, [&] {
        if (is_script) modules_ = python::load_script(plugin, load_, details_);
        if (!is_script) self_contained = load_isolated(plugin.library);
      });
    });
    if (!last_.any && !is_script)
      throw InputError(plugin.given + " registers no problem and no variant");
    note_code(last_, self_contained);
    earlier_.insert(plugin.library);
    for (const RegisteredProblem* entry : last_.problems) users_.insert(entry->problem.name);
    for (const RegisteredVariant* variant : last_.variants) users_.insert(variant->problem);
  }

  Catalog catalog() {
    check_registry();
    Catalog catalog{.details = details_};
    catalog.details["build"] = digest_of(loaded_libraries());
    for (const Problem* problem : all_problems())
      catalog.problems.emplace_back(info_of(*problem)).is_users = users_.contains(problem->name);
    return catalog;
  }

 private:
  std::string digest_of(std::vector<std::string> files) const {
    files.insert(files.end(), modules_.begin(), modules_.end());
    return digest_of_libraries(files) + load_.tolerance + load_.reference_side;
  }

  // A reference may run code from any library but the other plug-ins.
  void note_code(const Registered& added, bool self_contained) const {
    std::vector<std::string> files = loaded_libraries();
    std::erase_if(files, [this](const std::string& file) { return earlier_.contains(file); });
    for (RegisteredProblem* entry : added.problems) {
      if (self_contained || entry->problem.identity) entry->code = digest_of(files);
    }
  }

  const Load& load_;
  Registered last_;
  std::set<std::string> earlier_;     // the plug-ins' libraries
  std::vector<std::string> modules_;  // the files of the Python code
  std::set<std::string> users_;       // the problems that they add, or add to
  std::map<std::string, std::string> details_;
};

}  // namespace

Catalog load_plugins(const Load& load, const Witness& witness) {
  Loader loader(load);
  loader.add_built_ins();
  for (const Plugin& plugin : load.plugins) {
    witness.begins({Activity::kStarting, "loading " + plugin.given});
    loader.add(plugin);
  }
  return loader.catalog();
}

}  // namespace assay
