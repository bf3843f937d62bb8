// A file as it is, or as it was in a git revision.
#pragma once

#include <memory>
#include <string>

#include "plugins/build.hpp"
#include "run/checkouts.hpp"

namespace assay {

struct Revision {
  UsersFile version;
  std::string commit;  // empty for a plain path

  // Whether the path is in the revision's repository.
  bool has_place_for(const std::filesystem::path& today) const;
  // What the revision had at one of today's paths; empty if nothing.
  std::filesystem::path earlier(const std::filesystem::path& today) const;
};

// `given` is a path, or REV:path. As in git, that path starts at the top of the repository, unless
// it begins with ./ or ../; one that is not there is also tried from the current folder. The
// revision's tree is unpacked with its submodules into `checkouts`, which is made if it is null,
// and the flags' own files and folders are taken from it too. Throws InputError.
Revision resolve_revision(const std::string& given, Version version, const CompilerFlags& flags,
                          std::shared_ptr<Checkouts>& checkouts);

}  // namespace assay
