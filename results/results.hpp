// What a run found: the contents of results.json.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "assay/params.hpp"
#include "assay/verdict.hpp"
#include "assay/work.hpp"
#include "core/families.hpp"
#include "core/variant_id.hpp"
#include "results/counters.hpp"

namespace assay {

constexpr int kResultsFormat = 1;

// Measured in the run that reports them; 0 where they were not.
struct Ceilings {
  double copy_bytes_per_s = 0;         // read plus written
  double fp32_instructions_per_s = 0;  // a fused multiply-add is one instruction and two FLOPs
  double fp64_instructions_per_s = 0;
  double timer_floor_s = 0;  // what an empty launch reads
  double cache_bytes = 0;    // the GPU's L2, or the CPU's last level
  // Further arithmetic units, by the names in Work::unit_flops.
  std::map<std::string, double> unit_flops_per_s;
};

// A file of the user's own, and where its git repository stood.
struct SourceFile {
  std::string file;    // as the user named it
  std::string commit;  // empty if git knows of none
  bool dirty = false;  // the repository has changes, or this file, that the commit lacks
};

struct Context {
  std::string device;  // the GPU's name, or the CPU's where no GPU was used
  std::string cpu;
  int cpu_threads = 0;
  std::string no_gpu_reason;  // why GPU cases were skipped; empty if a GPU was used
  std::string label;
  std::string date;  // ISO 8601, UTC
  std::string command;
  std::string suite;
  std::string version;
  std::string commit;
  std::string build_type;
  // Free-form facts for the reader: compilers, flags, driver and runtime versions, clocks.
  std::map<std::string, std::string> details;
  Ceilings gpu_ceilings;
  Ceilings cpu_ceilings;
  std::vector<std::string> warnings;  // about every case: a debug build, a shared GPU
  int shard = 0;                      // from 0
  int shards = 0;                     // 0 if the run was not sharded
  bool complete = true;               // false while the run goes on, and if it was interrupted
  std::vector<std::string> pending;   // while incomplete, ids that must get a case to complete it
  std::string no_kernel_time_reason;  // why GPU cases have no kernel time; empty if they have
  std::vector<SourceFile> sources;    // `commit` above is assay's own
  // A digest of each file that Python code has read, by its path.
  std::map<std::string, std::string> files_read;
  std::vector<std::string> files_written;  // further ones in the run's folder, by their names
  bool no_probes = false;                  // they were turned off
};

struct PhaseTime {
  std::string name;
  double time_s = 0;  // the median
};

// A kernel, a copy or a memset, as the GPU recorded it in one launch of the variant.
struct KernelTime {
  std::string name;
  std::int64_t launches = 0;
  double time_s = 0;  // summed over its launches in one launch of the variant
  std::string grid;
  std::string block;  // "128x1x1"; empty for a copy or a memset
  std::int64_t registers = 0;
  std::int64_t shared_bytes = 0;
  std::int64_t stream = 0;  // 0 is the stream that the variant was given, 1.. are others
};

// Weighted sums over one output of the reference, which any change of it moves.
struct OutputSums {
  double positive = 0;  // of its values above zero
  double negative = 0;  // of the magnitudes of those below
  double bounds = 0;
  std::int64_t elements = 0;
  std::int64_t unbounded = 0;  // those without a finite value and bound, which are in no sum
};

// What a case was judged by, so that a comparison can tell whether that has changed.
struct ReferenceMark {
  std::string input;  // a digest
  std::map<std::string, OutputSums> outputs;
  bool stored = false;  // it was read from the store, and not solved
  std::string
      differs;  // under `assay ab`: how the other version's does, where the sums cannot show it
  bool on_gpu = false;  // where it was solved
  // By output: the least error, as a share of every element, that would have been caught.
  std::map<std::string, double> resolution;
};

// What befell a case that did not pass, where that decides what happens next.
enum class Mishap : std::uint8_t {
  kNone,
  kOutOfMemory,
  kRefusedLaunch,       // it asked more of the GPU than that has
  kStoppedFromOutside,  // a user, a scheduler or the system ended its worker
  kWrongShape,          // of an array that it returned
  kWrongType,
  kDidNotLoad,  // a solution failed to compile, or to be imported
};

// How a variant stands with one family of probes.
struct FamilyResult {
  Standing standing = Standing::kNotTried;
  std::int64_t held = 0;  // of its probes
  std::int64_t refused = 0;
  // The assumption, or the first failure or refusal, or why a probe was not tried.
  std::string note;
};

// What another project's files call a case. All are empty for a case that they do not have.
struct Origin {
  std::string definition;
  std::string solution;
  std::string workload;  // its record, as JSON text
};

struct CaseResult {
  std::string id;
  std::string problem;
  std::string variant;  // as VariantId::shown()
  Params params;
  Verdict verdict;
  bool compared = false;  // whether an output met the reference, so that the errors mean something
  std::string plain_tolerance;  // "rtol 1e-3, atol 0" where the bound is only that

  std::string idea;
  std::string layout;
  std::string accuracy;
  bool on_gpu = true;
  std::string baseline;  // the variant that this workload's speed-ups are measured against

  std::uint64_t seed = 0;
  std::string input;         // the path given to --input
  std::string input_digest;  // of the arrays read from it
  std::string saved_to;      // the case folder of a failure
  std::string nvtx_range;

  // Scalar integer outputs, late sizes and the variant's own counters, such as "sweeps".
  std::map<std::string, std::int64_t> counts;
  std::optional<Counters> counters;  // from `assay profile`

  // Only a case that passed, and was timed, has the rest.
  std::vector<double> samples_s;
  double time_s = 0;  // their median
  std::vector<PhaseTime> phases;
  std::string cache_mode;  // "cold" or "warm"
  bool gated = true;       // false if a GPU variant had to be timed without the gate
  Work work;
  std::optional<double> bytes_moved;  // as the variant declares them
  double working_set_bytes = 0;       // the problem's arrays
  double allocated_bytes = 0;         // all that the variant bound, scratch included
  std::vector<std::string> warnings;  // about this case: throttling
  std::int64_t late_gates = 0;        // samples whose gate timed out

  std::int64_t checked_launches = 0;  // on the real input, all the timed ones among them
  // "worst-case", "statistical", "calibrated", "stated", "plain" or "exact"; empty if not compared.
  std::string bound_kind;
  bool other_type = false;  // skipped only for the workload's element type

  // Kernel time: for how long in one launch of the variant at least one kernel or copy ran.
  std::optional<double> busy_s;
  std::int64_t launches = 0;  // of those kernels and copies
  std::vector<KernelTime> kernels;

  ReferenceMark reference;
  std::string tuning;
  Version version = Version::kBoth;
  Mishap mishap = Mishap::kNone;

  double host_s = 0;  // of a GPU variant: how long a call takes to return, the median

  std::map<std::string, FamilyResult> probes;  // by family
  bool saved_probe = false;  // `saved_to` holds a probe, and a script to repeat it

  bool is_solution = false;  // to another project's problem: its code is loaded late, and apart
  bool only_reference_operations = false;  // of a solution: it called nothing else
  Origin origin;

  VariantId variant_id() const {
    const std::size_t suffix = tuning.empty() ? 0 : tuning.size() + 2;
    return {variant.substr(0, variant.size() - std::min(suffix, variant.size())), tuning, version};
  }
  bool timed() const { return verdict.status == Status::kPass && !samples_s.empty(); }
};

struct Results {
  Context context;
  std::vector<CaseResult> cases;
};

}  // namespace assay
