#include "plugins/load.hpp"

#include <omp.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <map>
#include <set>

#include "core/error.hpp"
#include "core/formats/files.hpp"
#include "core/register.hpp"
#include "core/registry.hpp"
#include "core/script_host.hpp"
#include "core/text.hpp"
#include "core/versions.hpp"
#include "plugins/installation.hpp"
#include "plugins/tuning.hpp"

namespace assay {
namespace {

namespace fs = std::filesystem;

CompilerFlags defining(CompilerFlags flags, const Words& definitions) {
  flags.definitions.insert(flags.definitions.end(), definitions.begin(), definitions.end());
  return flags;
}

struct Build {
  std::shared_ptr<const IsolatedLibrary> library;  // null if it did not compile
  std::string messages;
};

// A source, and its build for each combination of the tuned macros.
struct Source {
  const Version& version;
  const Toolchain& toolchain;
  std::vector<Build> builds;
};

Build build_of(const Source& source, const Words& definitions) {
  auto workshop = std::make_unique<Workshop>();
  Compiled compiled = compile_plugin(source.toolchain, source.version.file,
                                     defining(source.version.flags, definitions), *workshop);
  if (compiled.library.empty()) return {nullptr, compiled.messages};
  return {std::make_shared<IsolatedLibrary>(std::move(compiled.library), std::move(workshop)),
          compiled.messages};
}

void compile_all(std::vector<Source>& sources, const std::vector<Words>& combinations) {
  const std::size_t count = sources.size() * combinations.size();
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t i = 0; (i = next++) < count;) {
      Source& source = sources[i / combinations.size()];
      const std::size_t combination = i % combinations.size();
      source.builds[combination] = build_of(source, combinations[combination]);
    }
  };
  std::vector<std::future<void>> threads(std::min<std::size_t>(omp_get_num_procs(), count));
  for (std::future<void>& thread : threads) thread = std::async(std::launch::async, work);
  for (std::future<void>& thread : threads) thread.get();
}

std::string first_error(const std::string& messages) {
  const std::vector<std::string> lines = split(messages, '\n');
  const auto error = std::ranges::find_if(
      lines, [](const std::string& line) { return line.find("error") != std::string::npos; });
  return error == lines.end() ? lines[0] : *error;
}

std::vector<const RegisteredVariant*> every_variant() {
  std::vector<const RegisteredVariant*> all;
  for (const Problem* problem : all_problems()) {
    for (const auto& some : {variants_of(*problem), mutants_of(*problem)})
      all.insert(all.end(), some.begin(), some.end());
  }
  return all;
}

std::vector<const RegisteredVariant*> variants_added_by(const std::function<void()>& load) {
  const std::vector<const RegisteredVariant*> known = every_variant();
  load();
  std::vector<const RegisteredVariant*> added = every_variant();
  std::erase_if(added, [&](const RegisteredVariant* variant) {
    return std::ranges::count(known, variant) > 0;
  });
  return added;
}

// Stands in for a variant whose settings did not compile, so that its cases are listed as skipped.
void register_absent(const RegisteredVariant& sibling, const std::string& reason) {
  Variant absent = static_cast<const Variant&>(sibling);
  absent.name = sibling.untuned_name();
  absent.declines = [reason](const Params&) { return reason; };
  if (sibling.side == Side::kGpu) {
    const Register entry(
        absent, +[](Bind&) -> Launch { throw Unsupported("it did not compile"); });
  } else {
    const Register entry(
        absent, +[](Bind&) -> CpuLaunch { throw Unsupported("it did not compile"); });
  }
}

class Loader {
 public:
  Loader(const PluginRequest& request, const Tell& tell) : request_(request), tell_(tell) {
    note_new_problems();
  }

  void check_tunings() {
    if (request_.tunings.empty()) return;
    std::vector<Preprocess> sources;
    for (const std::string& file : files_) {
      for (const std::string& source :
           is_source(file) ? sources_of(file, request_.flags) : Words()) {
        sources.emplace_back([this, file, source](const Words& definitions) {
          return preprocessed_digest(toolchain_for(file), source,
                                     defining(request_.flags, definitions));
        });
      }
    }
    if (sources.empty()) throw InputError("--tune needs a source to compile: add --with FILE.cu");
    require_macros_used(combinations_, sources);
  }

  void load(const Version& version) {
    const std::string& file = version.file;
    open_file(file);
    if (version.label.empty() && !seen_.insert(fs::canonical(file)).second) return;
    if (is_script(file)) {
      const python::Script script = python::load_script(
          file, version.label, request_.scripts, [&] { return !request_.capabilities().empty(); });
      loaded.modules = script.modules;
      loaded.versions = script.versions;
      note_new_problems();
      loaded.plugins.push_back(script.plugin);
    } else if (is_source(file)) {
      load_sources({version});
    } else if (!is_loaded(file)) {  // as a library of an earlier one
      add(with_context("cannot load " + file,
                       [&] { return std::make_shared<IsolatedLibrary>(file); }),
          version.label, file);
    }
  }

  // Sources are compiled side by side: even a cached one costs a run of the preprocessor.
  void load_versions() {
    if (std::ranges::all_of(request_.versions, is_source, &Version::file)) {
      load_sources(request_.versions);
    } else {
      for (const Version& version : request_.versions) load(version);
    }
  }

  LoadedPlugins loaded;

 private:
  // nvcc takes .cpp files too, and a --cflag that is meant for it would stop another compiler.
  const Toolchain& toolchain_for(const std::string& source) {
    const auto is_cuda = [](const std::string& file) { return file.ends_with(".cu"); };
    const bool with_nvcc = std::ranges::any_of(sources_of(source, request_.flags), is_cuda) ||
                           (!request_.flags.raw.empty() && std::ranges::any_of(files_, is_cuda));
    if (!toolchains_.contains(with_nvcc)) {
      toolchains_[with_nvcc] =
          with_nvcc
              ? cuda_toolchain(request_.targets, request_.targets.empty() ? request_.capabilities()
                                                                          : std::vector<int>())
              : host_toolchain();
    }
    return toolchains_.at(with_nvcc);
  }

  void note_new_problems(bool self_contained = true) {
    std::vector<std::string> files = loaded_libraries();
    for (const Plugin& earlier : loaded.plugins) std::erase(files, earlier.library);
    files.insert(files.end(), loaded.modules.begin(), loaded.modules.end());
    for (const Problem* current : all_problems()) {
      for (const Problem* problem : {current, old_version_of(*current)}) {
        if (problem == nullptr) continue;
        loaded.problem_libraries.try_emplace(problem,
                                             self_contained || problem->identity ? files : Words());
      }
    }
  }

  void add(std::shared_ptr<const IsolatedLibrary> library, const std::string& tuning,
           const std::string& given) {
    const Plugin plugin = library->load(tuning, given);
    note_new_problems(library->is_self_contained());
    loaded.plugins.push_back(plugin);
    loaded.libraries.push_back(std::move(library));
  }

  void load_sources(const std::vector<Version>& versions) {
    std::vector<Source> sources;
    for (const Version& version : versions) {
      open_file(version.file);
      sources.push_back(
          {version, toolchain_for(version.file), std::vector<Build>(combinations_.size())});
    }
    compile_all(sources, combinations_);
    for (const Source& source : sources) add_builds(source.version, source.builds);
  }

  void add_builds(const Version& version, const std::vector<Build>& builds) {
    const std::string& source = version.file;
    const auto tuning_of = [&](std::size_t i) {
      return with_version(join(combinations_[i], ","), version.label);
    };
    const auto first =
        std::ranges::find_if(builds, [](const Build& one) { return one.library != nullptr; });
    const std::string_view messages = trim((first != builds.end() ? *first : builds[0]).messages);
    if (!messages.empty()) tell_(messages);
    if (first == builds.end()) throw InputError(source + " did not compile");

    std::vector<const RegisteredVariant*> siblings;
    for (std::size_t i = 0; i < builds.size(); ++i) {
      if (!builds[i].library) continue;
      siblings = variants_added_by([&] { add(builds[i].library, tuning_of(i), source); });
    }
    for (std::size_t i = 0; i < builds.size(); ++i) {
      if (builds[i].library) continue;
      const std::string reason = "it did not compile: " + first_error(builds[i].messages);
      registers_anything(
          [&] {
            for (const RegisteredVariant* sibling : siblings) register_absent(*sibling, reason);
          },
          tuning_of(i));
    }
  }

  const PluginRequest& request_;
  const Tell& tell_;
  Words files_ = request_.all_files();
  std::vector<Words> combinations_ = combinations_of(request_.tunings);
  std::map<bool, Toolchain> toolchains_;
  std::set<fs::path> seen_;
};

}  // namespace

std::vector<std::string> PluginRequest::all_files() const {
  std::vector<std::string> all = files;
  for (const Version& version : versions) all.push_back(version.file);
  return all;
}

LoadedPlugins load_plugins(const PluginRequest& request, const Tell& tell) {
  const bool for_compiler =
      !request.flags.linked.empty() || !request.flags.raw.empty() || !request.targets.empty();
  if (for_compiler && std::ranges::none_of(request.all_files(), is_source)) {
    throw InputError("--link, --cflag and --arch need a source to compile: add --with FILE.cu");
  }
  if ((request.scripts.gpu_reference || !request.scripts.tolerance.empty()) &&
      std::ranges::none_of(request.all_files(), is_script)) {
    throw InputError(
        "--gpu-reference and --tolerance are for problems in Python: add --with FILE.py");
  }
  Loader loader(request, tell);
  loader.check_tunings();
  const std::vector<const Problem*> built_in = all_problems();
  const auto added = variants_added_by([&] {
    for (const std::string& file : request.files) loader.load({"", file, request.flags});
    loader.load_versions();
  });
  LoadedPlugins loaded = std::move(loader.loaded);
  check_registry();
  for (const Problem* problem : all_problems()) {
    if (std::ranges::count(added, problem->name, &RegisteredVariant::problem) > 0 ||
        std::ranges::count(built_in, problem) == 0) {
      loaded.own_problems.push_back(problem->name);
    }
  }
  return loaded;
}

}  // namespace assay
