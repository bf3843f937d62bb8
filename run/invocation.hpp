// What the program tells every command, and what a command answers.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "run/host.hpp"

namespace assay {

enum ExitCode : std::uint8_t { kAllWell = 0, kVerdictFailed = 1, kBadInput = 2, kMachineLacks = 3 };

struct Invocation {
  std::string command_line;
  void (*print)(std::string_view results) = nullptr;
  void (*tell)(std::string_view message) = nullptr;  // one line, without its end
  Host& host;
  std::vector<std::string> passed_on;  // what follows --
};

}  // namespace assay
