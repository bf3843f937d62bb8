// A problem: a job, its arrays, its right answer and how far from it an output may be.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "assay/array.hpp"
#include "assay/params.hpp"
#include "assay/rng.hpp"
#include "assay/verdict.hpp"
#include "assay/work.hpp"

namespace assay {

enum class Role : std::uint8_t { kIn, kOut, kInOut };

// One extent of an array: a constant, or an integer parameter plus a constant.
struct Dim {
  Dim(int constant) : offset(constant) {}
  Dim(const char* param_name, std::int64_t plus = 0) : param(param_name), offset(plus) {}
  // The only extent of an output whose size the variant finds out. The case counts it as `name`.
  static Dim late(const char* name) {
    Dim dim(name);
    dim.is_late = true;
    return dim;
  }

  std::string param;
  std::int64_t offset = 0;
  bool is_late = false;
};

// An array's element type: fixed, or named by a choice parameter ("float32", "bfloat16", ...).
struct Element {
  Element(DType fixed) : type(fixed) {}
  Element(const char* param_name) : param(param_name) {}
  // The parameter may also be "same", for the type that the parameter `other` names.
  Element(const char* param_name, const char* other) : param(param_name), same_as(other) {}

  DType type = DType::kFloat32;
  std::string param;
  std::string same_as;
};

struct ArrayForm {
  DType type = DType::kFloat32;
  Shape shape;
};

struct ArraySpec {
  std::string name;
  Role role = Role::kIn;
  Element element = DType::kFloat32;
  // Empty for a scalar. An integer scalar output is one of the case's counts.
  std::vector<Dim> shape;
  bool optional = false;  // an input that is zeros if the user's folder lacks it
  // For an array that `element` and `shape` cannot describe. They then only say how --input sets
  // the parameters, and every integer parameter counts as a size.
  std::function<ArrayForm(const Params&)> form;

  bool is_input() const { return role != Role::kOut; }
  bool is_output() const { return role != Role::kIn; }
  bool is_late() const { return shape.size() == 1 && shape[0].is_late; }
};

struct Problem;

// A problem with values for all its parameters, and its input.
struct Workload {
  const Problem* problem = nullptr;
  Params params;
  Arrays inputs;
  std::vector<std::string> notes;  // what the user should know about how the input was read

  template <class T>
  std::span<T> input(std::string_view name) {
    return inputs.at(name).as<T>();
  }
  template <class T>
  std::span<const T> input(std::string_view name) const {
    return inputs.at(name).as<T>();
  }
};

// As a bound: the element must have the very bits of the reference, so -0 is not 0.
constexpr double kBitForBit = -1;
// As a bound: the element is no part of the answer, such as padding, and may hold anything.
constexpr double kAnything = -0x1p900;

// Where a bound comes from. Reports name it.
enum class BoundKind : std::uint8_t {
  kStated,       // the problem gives no account of it
  kWorstCase,    // no order of the same operations can pass it
  kStatistical,  // it assumes that the terms of a sum come in no adversarial order
  kCalibrated,   // from experiments beside the reference
};

// The right answer. solve() receives it with every output but the late ones allocated: a floating
// output has float64 values and bounds, both NaN until they are written; an integer output has
// values of its own type, and must match exactly unless bound() is called for it.
struct Expected {
  Arrays values;
  Arrays bounds;
  Arrays evidence;  // whatever else the problem's own judge needs
  std::map<std::string, std::int64_t, std::less<>> capacity;  // the most elements of a late output
  // The size of an ordinary answer, to tell "zero, up to rounding" from "clearly not zero".
  // If 0, it is the largest magnitude among the floating outputs.
  double scale = 0;
  // Set where the bounds are a plain rtol/atol that the arithmetic does not justify.
  std::string plain_tolerance;
  // By output, a bit for each element that may also be NaN. TrackedOutput sets them.
  Arrays or_nan;
  // Why nothing can be judged, such as a rule that solve() broke. Every case is then unjudged.
  std::string unjudged;
  BoundKind kind = BoundKind::kStated;  // TrackedOutput sets it
  std::optional<Work> work;             // in place of Problem::work, where solving finds it out

  std::span<double> value(std::string_view name) { return values.at(name).as<double>(); }
  // The first call for an integer output makes its bounds, all 0, so it must not be in a parallel
  // loop.
  std::span<double> bound(std::string_view name);
};

// A class of variants that share a bound.
struct Accuracy {
  std::string name;
  std::string about;
  // Turns a copy of solve()'s bounds into this class's. Not set for the first class.
  std::function<void(const Workload&, Expected&)> widen;
};

// For a problem whose input can be a text table, or a bare .npy with the same columns.
struct TableInput {
  std::vector<std::string> columns;
  int optional_columns = 0;                    // how many of the last columns may be absent
  std::map<std::string, std::string> aliases;  // other names in a header: {"radius", "r"}
  // Builds the inputs from a float64 (rows, columns present) array. `params` holds only what the
  // user set. If not set, the table is the problem's first input.
  std::function<void(const Array& table, Workload&)> adopt;
};

// What `assay simulate` does beyond writing a case folder.
struct Simulation {
  std::string defaults;  // settings that replace the defaults, as in Suites
  // Text for standard output; empty if the workload is too large to print.
  std::function<std::string(const Workload&, const Arrays& outputs)> show;
  // Writes files of its own into `folder`. A streamed problem's is called once for each slice.
  std::function<void(const Workload&, const Arrays& outputs, const std::string& folder)> write;
  // A parameter that is the first extent of every output and of no input. The workload then runs
  // in slices of it, and memory does not grow with it. slice() gives the parameters of one.
  std::string streamed;
  std::function<Params(const Params&, std::int64_t first, std::int64_t count)> slice;
};

// Each entry is settings over the defaults, and may sweep: "width=1,2,3 height=7".
// An empty `cpu` list falls back to `gpu`, and an empty `gpu` list to the defaults.
struct Sizes {
  std::vector<std::string> gpu;
  std::vector<std::string> cpu;
};

struct Suites {
  Sizes smoke;
  Sizes standard;
  Sizes full;
  Sizes awkward;    // for `assay validate`, which chooses sizes itself if there are none
  Sizes sanitized;  // for --sanitize, which is up to a thousand times slower; `awkward` if empty
  Sizes own_sizes;  // takes the suite's place where the user sets a size
};

// The least and the greatest value that an input may hold.
struct Domain {
  double low = 0;
  double high = 0;
};

struct Problem {
  std::string name;
  std::string about;
  std::vector<Param> params;
  std::vector<ArraySpec> arrays;
  // Writes the values, in double precision, and the bounds of the first accuracy class.
  std::function<void(const Workload&, Expected&)> solve;

  // Everything below is optional.

  // Given the parameters joined by the case's counts, and by its class as the choice "accuracy".
  // Without it there are no rates.
  std::function<Work(const Params&)> work;
  // Fills the allocated inputs. The default is uniform: [-1, 1) for floats, 0 to 99 for integers,
  // and every finite value for the types of one byte.
  std::function<void(Workload&, Rng&)> generate;
  // Throws InputError, naming the element, for an input that the problem has no answer for.
  std::function<void(const Workload&)> admit;
  // What the user should know about an input of their own that was admitted; empty if nothing.
  std::function<std::string(const Workload&)> caution;
  // Turns a deep copy of the workload into another with a different answer, which variants see
  // while they prepare and warm up. The default generates one from another seed.
  std::function<void(Workload&)> decoy;
  // The default is judge_elements(). Under `assay check` the outputs may have any element type.
  std::function<Verdict(const Workload&, const Expected&, const Arrays& outputs)> judge;
  // How many times a variant is launched, back to back, to do the job once. The default is 1.
  std::function<std::int64_t(const Params&)> launches;
  // Host bytes that solve() needs beside the values and bounds.
  std::function<double(const Params&)> solve_bytes;
  std::vector<Accuracy> accuracies{{"f32", "float32 arithmetic"}};
  TableInput table;
  Simulation simulation;
  Suites suites;
  bool solve_can_time_out = false;  // --timeout then also limits generate() and solve()
  // What the answer depends on beside the code, the parameters and the input, such as a digest of
  // weights from a file. Empty if that is not known, and then the answer is never stored.
  std::function<std::string(const Workload&)> identity;
  // By input. Probes give those that are named other values, within it.
  std::map<std::string, Domain> domain;
};

// NaN or infinity passes only where the reference has the same, or overflows the output's type. A
// failure names the count, the worst element and where the bad ones lie. An output within bounds
// that say too little is kUnjudged, and so is any where the reference broke a rule. `outputs` may
// have any element type.
Verdict judge_elements(const Workload& workload, const Expected& expected, const Arrays& outputs);

// For Problem::admit: throws InputError naming the first NaN or infinity in the input.
void require_finite(const Workload& workload, std::string_view name);

}  // namespace assay
