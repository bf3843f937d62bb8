// Results travel, in pull requests and bug reports. This keeps what is private out of them.
#pragma once

#include <string>

#include "results/results.hpp"

namespace assay {

// With ~ for the user's home folder, and for any under /home.
std::string without_home(std::string text);

// Without home folders, and with *** for each value in its command that looks like a secret, as in
// -DAPI_KEY=..., wherever that value appears.
Results fit_to_share(Results results);

}  // namespace assay
