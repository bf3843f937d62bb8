// From a problem and some parameter values to shapes, ids, inputs and the right answer.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "assay/problem.hpp"

namespace assay {

constexpr std::uint64_t kDefaultSeed = 1;

// Throws std::logic_error if the problem has no such array.
const ArraySpec& find_array(const Problem& problem, std::string_view name);
DType array_dtype(const ArraySpec& spec, const Params& params);
Shape array_shape(const ArraySpec& spec, const Params& params);  // not for a late output
// As they are declared: "count", "queries+1", "3".
std::vector<std::string> declared_extents(const ArraySpec& spec);
bool has_late_output(const Problem& problem);
// Whether the parameter gives an array its shape.
bool is_size_param(const Problem& problem, std::string_view name);
bool is_input_size(const Problem& problem, std::string_view name);  // the same, of an input

// `given`, checked, with defaults for the rest. Throws InputError, also for an oversized array.
Params complete_params(const Problem& problem, const Params& given);

// "height=512/width=512": the sizes always, and other parameters where they are not the default.
std::string workload_key(const Problem& problem, const Params& params);
// "gray_scott/tiled/height=512/width=512".
std::string case_id(std::string_view problem, std::string_view variant, std::string_view key);
std::string case_id(const Problem& problem, std::string_view variant, const Params& params);

// The sizes of a workload's arrays, late outputs apart.
struct Footprint {
  double input_bytes = 0;
  double output_bytes = 0;
  double working_bytes = 0;   // inputs and outputs, in-place arrays once
  double expected_bytes = 0;  // the reference's values and bounds
};
Footprint footprint(const Problem& problem, const Params& params);

// `params` must be complete.
Workload generate_workload(const Problem& problem, const Params& params,
                           std::uint64_t seed = kDefaultSeed);
// The same into arrays that are allocated, for a problem with a generator of its own.
void generate_into(Workload& workload, std::uint64_t seed);
// The problem's own decoy for the workload, or else one generated from another seed.
Workload make_decoy(const Workload& workload, std::uint64_t seed);

// Every output but the late ones, filled with 0xFF.
Arrays allocate_outputs(const Problem& problem, const Params& params);

// The integer scalars among `outputs`, and the sizes of the late ones.
std::map<std::string, std::int64_t> counts_of(const Problem& problem, const Arrays& outputs);

// Runs the reference. The bounds are those of the problem's first accuracy class.
Expected solve_workload(const Workload& workload);
// The same values, shared, under the bounds of another class.
Expected for_accuracy(const Workload& workload, const Expected& expected, const Accuracy& accuracy);

}  // namespace assay
