// The only place where a failure becomes an exit code.
#include <exception>
#include <new>
#include <string>
#include <vector>

#include "assay/error.hpp"
#include "base/process.hpp"
#include "cli/command.hpp"
#include "plugins/host.hpp"

namespace {

int fail(const std::string& message, int code) {
  assay::cli::print_message("assay: " + message);
  return code;
}

}  // namespace

int main(int argc, char** argv) {
  using namespace assay;
  try {
    const std::vector<std::string> words(argv + 1, argv + argc);
    if (words.empty() || words[0] != kHostCommand) return cli::dispatch(words);
    assay_serve();
    return kAllWell;
  } catch (const InputError& error) {
    return fail(error.what(), kBadInput);
  } catch (const MachineError& error) {
    return fail(error.what(), kMachineLacks);
  } catch (const std::bad_alloc&) {
    return fail("out of host memory", kMachineLacks);
  } catch (const Interrupted& interrupt) {
    constexpr int kSignalled = 128;  // as shells report it
    return fail(interrupt.what(), kSignalled + interrupt.signal);
  } catch (const std::exception& error) {
    return fail(error.what(), kVerdictFailed);
  }
}
