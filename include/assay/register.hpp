// Adds a problem or a variant to the registry when its library loads:
//
//   const Register variant{{.name = "soa", .idea = "one array per field"}, launch};
//
// A layout is a struct with `static constexpr` strings kProblem and kName, and a constructor that
// takes a Bind&. The function's signature tells a GPU variant from a CPU one.
#pragma once

#include <functional>
#include <string>
#include <type_traits>
#include <utility>

#include "assay/problem.hpp"
#include "assay/variant.hpp"

namespace assay {

// libassay defines this for its own interface alone. A plug-in that was built against another thus
// fails to load, before any of its code has run. Raise the number with any change to a public
// header that breaks compiled plug-ins and leaves these sizes as they were.
#define ASSAY_INTERFACE \
  2, sizeof(Problem), sizeof(Variant), sizeof(Workload), sizeof(Expected), sizeof(Packing)
template <std::size_t...>
void plugin_interface();
template <>
void plugin_interface<ASSAY_INTERFACE>();
[[gnu::used]] static void (*const kPluginInterface)() = plugin_interface<ASSAY_INTERFACE>;

// A variant as it has registered.
struct KnownVariant : Variant {
  Side side = Side::kGpu;
  std::string layout;
  std::function<Launch(Bind&)> prepare;
};

// These throw InputError, suggesting the nearest name.
const Problem& find_problem(std::string_view name);
const KnownVariant& find_variant(const Problem& problem, std::string_view name);

class Register {
 public:
  explicit Register(Problem problem);

  // Variants with nothing to prepare.
  template <class Layout>
  Register(Variant variant, void (*launch)(const Layout&, Stream)) {
    add<Layout>(std::move(variant), Side::kGpu, [launch](const Layout& layout, Bind&) -> Launch {
      return [launch, &layout](Stream stream) { launch(layout, stream); };
    });
  }
  template <class Layout>
  Register(Variant variant, void (*launch)(const Layout&)) {
    add<Layout>(std::move(variant), Side::kCpu, [launch](const Layout& layout, Bind&) -> Launch {
      return [launch, &layout](Stream) { launch(layout); };
    });
  }

  // Variants that prepare outside the clock: scratch, plans, graphs, run-time compilation.
  // The layout outlives the launch that is returned.
  template <class Layout>
  Register(Variant variant, Launch (*prepare)(const Layout&, Bind&)) {
    add<Layout>(std::move(variant), Side::kGpu, prepare);
  }
  template <class Layout>
  Register(Variant variant, CpuLaunch (*prepare)(const Layout&, Bind&)) {
    add<Layout>(std::move(variant), Side::kCpu, [prepare](const Layout& layout, Bind& bind) {
      return Launch([launch = prepare(layout, bind)](Stream) { launch(); });
    });
  }

  // Variants without a layout: they name their problem and bind its arrays themselves.
  Register(Variant variant, Launch (*prepare)(Bind&));
  Register(Variant variant, CpuLaunch (*prepare)(Bind&));

 private:
  template <class Layout, class Prepare>
  static void add(Variant variant, Side side, Prepare prepare) {
    variant.problem = Layout::kProblem;
    add_entry(std::move(variant), side, Layout::kName, [prepare](Bind& bind) {
      const auto* layout = new Layout(bind);
      // It holds the layout from here on, also if preparing throws.
      const Launch owner =
          owning(layout, [](const void* own) { delete static_cast<const Layout*>(own); });
      return beside(prepare(*layout, bind), owner);
    });
  }

  // Out of line, since each std::function that a variant's file makes takes nvcc a while.
  static Launch owning(const void* layout, void (*destroy)(const void*));
  static Launch beside(Launch launch, Launch owner);
  static void add_entry(Variant variant, Side side, std::string layout,
                        std::function<Launch(Bind&)> prepare);
};

}  // namespace assay
