#include "validate/blame.hpp"

#include <new>

#include "assay/error.hpp"
#include "base/format.hpp"
#include "validate/bound_memory.hpp"

namespace assay {

Blame blame_for_exception(std::string_view doing, bool in_harness) {
  const auto lacking_memory = [&](const std::exception& error, bool for_workload) {
    return Blame{{for_workload ? Status::kSkipped : Status::kCrashed,
                  fmt::format("out of memory while {}: {}", doing, error.what())},
                 Mishap::kOutOfMemory};
  };
  try {
    throw;
  } catch (const Unsupported& error) {
    return {{Status::kSkipped, error.what()}};
  } catch (const NoRoom& error) {
    return lacking_memory(error, true);
  } catch (const OutOfMemory& error) {
    return lacking_memory(error, in_harness);
  } catch (const std::bad_alloc& error) {
    return lacking_memory(error, in_harness);
  } catch (const MachineError&) {
    throw;
  } catch (const WrongShape& error) {
    return {{Status::kWrong, error.what()}, Mishap::kWrongShape};
  } catch (const WrongType& error) {
    return {{Status::kWrong, error.what()}, Mishap::kWrongType};
  } catch (const Misbehaviour& error) {
    return {{Status::kWrong, error.what()}};
  } catch (const std::exception& error) {
    return {{Status::kCrashed, fmt::format("while {}, {}", doing, error.what())},
            dynamic_cast<const ExceedsDevice*>(&error) != nullptr ? Mishap::kRefusedLaunch
                                                                  : Mishap::kNone};
  } catch (...) {
    return {{Status::kCrashed, fmt::format("while {}, it threw something unknown", doing)}};
  }
}

}  // namespace assay
