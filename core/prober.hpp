// A probe is an input that is derived from the user's own. A problem's Prober makes and judges
// them.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "assay/problem.hpp"
#include "core/families.hpp"

namespace assay {

// Unmapped memory beside a variant's buffers, so that an access there is a fault.
struct Fence {
  enum class Side : std::uint8_t { kNone, kEnd, kStart };

  Side side = Side::kNone;
  std::string only;      // the one buffer that has it; all, if empty
  int alignment = 0;     // of a buffer that ends at it, in bytes
  bool is_open = false;  // the buffers lie where they would, and the memory beside them is mapped
};

struct Probe {
  Family family = Family::kValues;
  Params params;
  std::string change;  // to the values, as JSON for the Prober; empty for none
  std::string manner;  // in which a Python variant is called, as JSON; empty for the usual one
  Fence fence;
  std::string text;    // what it is, to follow "where": "x is 64 times larger"
  std::string advice;  // how the problem could rule it out
  // If not 0, it takes about so many times as long as the probe before it.
  double growth = 0;
  std::vector<std::string> axes;  // the sizes that it is about
  std::string obstacle;           // if set, it only stands for those that cannot be made
};

// What came of one probe of one variant. One that is not tried, and has no reason, is void.
struct Finding {
  Standing standing = Standing::kNotTried;
  std::string reason;
  Status status = Status::kWrong;  // of a failure
  bool ended_worker = false;
  double pace_s = 0;  // the part of its time that grows with its size
};

// A probe's input, on which the reference has stood witness.
class Question {
 public:
  Question() = default;
  Question(const Question&) = delete;
  Question& operator=(const Question&) = delete;
  virtual ~Question() = default;

  // Only a gross error fails.
  virtual Finding judge(const std::string& accuracy, const Arrays& outputs) = 0;
  // The right answer, in whatever type.
  virtual Arrays answer() = 0;

  decltype(Expected::capacity) capacity;
};

// The change that multiplies every floating input by 2^power. It leaves every order as it was.
std::string scaling_by(int power);
// The change in which the last slice along an axis of that extent outweighs the rest. Where it
// alters nothing, the probe is not void.
std::string heavy_end_at(std::int64_t extent);

// The manner in which all that a Python variant allocates is guarded and poisoned.
constexpr const char* kGuardedManner = R"({"name":"guarded"})";

// About how many elements a reference works out.
struct Cost {
  double elements = 0;
  bool is_of_arrays_alone = false;  // nothing is known of what lies between them
};

class Prober {
 public:
  Prober() = default;
  Prober(const Prober&) = delete;
  Prober& operator=(const Prober&) = delete;
  virtual ~Prober() = default;

  // Those of the family that do not come from a choice of sizes alone. None if the problem is not
  // held to the family at all. They change only the sizes `axes`. Throws OutOfMemory.
  virtual std::optional<std::vector<Probe>> list(const Workload& given, Family family,
                                                 const std::vector<std::string>& axes) const = 0;
  // The same with less of its change, the mildest first.
  virtual std::vector<Probe> milder(const Probe& probe) const = 0;
  virtual std::optional<Probe> harsher(const Probe& /*probe*/) const { return std::nullopt; }
  // Before anything asks for the shapes of a huge probe's arrays, which cannot be found by trying.
  virtual void foresee(const Probe& /*huge*/) const {}
  // Makes the change in `copy`, which is a deep one; for a huge probe it holds zeros. False if the
  // probe is void.
  virtual bool alter(const Probe& probe, Workload& copy) const = 0;
  // Null if the probe is void.
  virtual std::unique_ptr<Question> pose(const Probe& probe, const Workload& altered) const = 0;
  // Without running the reference.
  virtual Cost cost(const Params& params) const = 0;
};

}  // namespace assay
