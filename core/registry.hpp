// The problems and variants that this process knows, in the order in which they registered.
#pragma once

#include <array>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "assay/register.hpp"
#include "core/prober.hpp"
#include "core/variant_id.hpp"

namespace assay {

// A variant whose code no host runs, since it may crash, hang or fail to compile.
struct Solution {
  // Imports or compiles it, as its first preparation does. `gpu` is -1 for the CPU.
  std::function<void(int gpu)> load;
  // Launches it once more, on arrays of its own.
  std::function<bool(const Params&, int gpu)> calls_only_reference_operations;
};

struct RegisteredVariant : KnownVariant {
  std::string tuning;
  Version version = Version::kBoth;
  bool is_python = false;
  std::optional<Solution> solution;
  // Of a solution in another project's files: the names of its definition and of itself there, and
  // its workload's record. They are empty for a workload that the files do not list.
  std::function<std::array<std::string, 3>(const Params&)> origin;

  VariantId id() const { return {name, tuning, version}; }
  // Empty if it takes the workload.
  std::string why_declined(const Params& params) const { return declines ? declines(params) : ""; }
  bool is_mutant() const { return !caught_on.empty(); }
};

// A reference that keeps its answer itself, as one in Python does: perhaps on a GPU, or in pieces
// that it solves again when it needs them. The problem's judge then goes by that answer.
struct Solver {
  // Whether it wants its input on the GPU. Problem::generate and Problem::judge take arrays there.
  std::function<bool(const Params&)> works_on_gpu;
  // Of a large output, the values and bounds are a sample, always of the same elements.
  std::function<Expected(const Workload&, const std::string& accuracy)> sample;
  // The same answer with every element.
  std::function<Expected(const Expected& sampled)> whole;
  // The reason for wrong outputs, with what further judging can say of them.
  std::function<std::string(const Expected&, const Arrays& outputs, const std::string& reason)>
      explain;
  // Its outputs are random, and are judged over many launches, which only Python makes.
  bool has_trial = false;
};

// Names in the evidence of a Solver's answer.
constexpr const char* kSolvedOnGpu = "solved on the GPU";
constexpr const char* kHasOwnCheck = "has its own check";  // whose resolution nobody knows
constexpr const char* kResolutionOf = "resolution of ";    // and an output's name

struct RegisteredProblem {
  Problem problem;
  // For arrays that only running the user's code can tell. It is called when the problem is first
  // found.
  std::function<std::vector<ArraySpec>()> find_arrays;
  std::string code;  // a digest of it, for the store of references; empty if it cannot be stored
  bool may_repeat = false;  // its file is loaded once for each setting or version
  std::optional<Solver> solver;
  std::shared_ptr<const Prober> prober;  // null for the one that goes by Problem::domain
};

struct Registered {
  std::vector<RegisteredProblem*> problems;
  std::vector<const RegisteredVariant*> variants;
  bool any = false;  // also of what was left out
};

// Runs `load`, and returns what it registers. Its variants get the tuning and the version. In the
// old version, a problem that is known already becomes that one's old version.
Registered register_as(const std::string& tuning, Version version,
                       const std::function<void()>& load);

// For what Register cannot take: functions that are made at run time.
void register_problem(RegisteredProblem problem);
void register_variant(RegisteredVariant variant);

// What is registered while one exists is taken out again when it goes.
class PassingRegistration {
 public:
  PassingRegistration();
  PassingRegistration(const PassingRegistration&) = delete;
  PassingRegistration& operator=(const PassingRegistration&) = delete;
  ~PassingRegistration();

 private:
  std::size_t problems_;
  std::size_t variants_;
};

// As they registered, so some may not know their arrays yet.
std::vector<const Problem*> all_problems();
// The problem as the OLD of `assay ab` has it; null if that is the same one.
const Problem* old_version_of(const Problem& problem);
std::string code_of(const Problem& problem);
const Solver* solver_of(const Problem& problem);  // null for most
std::shared_ptr<const Prober> own_prober_of(const Problem& problem);

std::vector<const RegisteredVariant*> variants_of(const Problem& problem);  // without mutants
std::vector<const RegisteredVariant*> mutants_of(const Problem& problem);

// Throws as find_variant() does. Mutants are found too.
const RegisteredVariant& variant_with(const Problem& problem, const VariantId& id);
// An empty name is the problem's first class.
const Accuracy& find_accuracy(const Problem& problem, std::string_view name);

// Registration cannot throw, because it runs while a library loads. This throws InputError for a
// duplicate or malformed name, or for a declaration that refers to something unknown.
void check_registry();

}  // namespace assay
