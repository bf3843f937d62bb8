// The kinds of failure that callers tell apart. Only main() turns them into exit codes.
#pragma once

#include <stdexcept>
#include <string>

namespace assay {

// A bad argument or a bad input file: exit 2.
struct InputError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Returns action(), and puts `context` and a colon before the message of an InputError from it.
template <class Action>
decltype(auto) with_context(const std::string& context, const Action& action) {
  try {
    return action();
  } catch (const InputError& error) {
    throw InputError(context + ": " + error.what());
  }
}

// The machine lacks something that was asked for: exit 3.
struct MachineError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// An allocation that cannot be met. The message gives its size.
struct OutOfMemory : MachineError {
  using MachineError::MachineError;
};

// A further base of the exceptions which say that a launch asked more of the GPU than it has, such
// as threads or shared memory. A tuned setting that does so is skipped.
struct ExceedsDevice {};

// Thrown by a variant that declines the data in front of it. The case is skipped with the message.
struct Unsupported : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace assay
