// A plug-in runs its own code, and its current code.
#include "base/text.hpp"
#include "tests/support/program.hpp"

namespace assay::testing {
namespace {

namespace fs = std::filesystem;

// A variant of `mistaken` that is right if the expression FACTOR is 2. It uses the headers as
// little as it can, since it is compiled many times.
std::string variant_with(const std::string& head, const std::string& name,
                         const std::string& factor) {
  return "#include \"assay/register.hpp\"\n" + head + R"(
static const assay::Register variant{{.problem = "mistaken", .name = )" +
         name + R"(},
  +[](assay::Bind& bind) -> assay::CpuLaunch {
    return [x = bind.array<float>("x"), y = bind.array<float>("y"), sign = bind.array<int>("sign")] {
      for (int i = 0; i < 200; ++i) y[i] = x[i] * ()" +
         factor + R"(), sign[i] = x[i] < 0 ? -1 : 1;
    };
}};
)";
}

class OwnCode : public ProgramTest {
 protected:
  void SetUp() override {
    fs::create_symlink(built_path("tests/plugins/libmistaken.so"), folder / "problem.so");
  }

  // The verdicts of the variants other than the problem's own, such as "pass wrong".
  std::string verdicts(const std::string& words) {
    const Ran ran = assay("validate mistaken --out o --overwrite --with problem.so " + words);
    if (ran.code > 1) return ran.err;
    std::vector<std::string> found;
    for (const CaseResult& result : results_in("o/results.json").cases) {
      if (result.variant != "right") found.emplace_back(status_name(result.verdict.status));
    }
    return join(found, " ");
  }

  void shell(const std::string& line) {
    const Ran ran =
        execute({"sh", "-ec",
                 "build() { ${CXX:-c++} -std=c++20 -fPIC -I" +
                     shell_quoted(source_path("include").string()) + " \"$@\"; }; " + line});
    ASSERT_EQ(ran.code, 0) << ran.err;
  }
};

// libassay has a function of this name, which gives 1.
constexpr const char* kNamesake =
    "namespace assay { __attribute__((noinline)) double ulp(DType, double) { return 2; } }";
constexpr const char* kCallOfIt = "assay::ulp(assay::DType::kInt32, 0)";

TEST_F(OwnCode, AFunctionThatLibassayHasTooIsThePlugInsOwn) {
  write("own.cpp", variant_with(kNamesake, "\"own\"", kCallOfIt));
  EXPECT_EQ(verdicts("--with own.cpp"), "pass");
  shell("build own.cpp -c -o own.o; build -shared own.o -o own.so");
  EXPECT_EQ(verdicts("--with own.so"), "pass");
}

TEST_F(OwnCode, OneInALibraryOfThePlugInsIsRefusedByName) {
  write("own.cpp", variant_with("", "\"own\"", kCallOfIt));
  write("k.cpp", std::string("#include \"assay/dtype.hpp\"\n") + kNamesake);
  shell("build -shared k.cpp -o libk.so");
  EXPECT_TRUE(contains(verdicts("--with own.cpp --link libk.so"), "defines assay::ulp("));
}

TEST_F(OwnCode, InlineStaticsAreNotShared) {
  write("own.cpp", variant_with("struct Config { static inline int factor = FACTOR; };", "NAME",
                                "Config::factor"));
  EXPECT_EQ(verdicts("--with own.cpp -DNAME=\"own\" --tune FACTOR=2,3"), "pass wrong");
  shell(
      R"(build -shared own.cpp -DNAME='"a"' -DFACTOR=3 -o a.so & build -shared own.cpp -DNAME='"b"' -DFACTOR=2 -o b.so; wait)");
  EXPECT_EQ(verdicts("--with a.so --with b.so"), "wrong pass");
}

TEST_F(OwnCode, AReadyBuiltOneFindsItsLibrariesAndIsNotGivenAnothers) {
  write("own.cpp", variant_with("int factor(); extern const char* name;", "name", "factor()"));
  write("name.cpp", "const char* name = NAME;");
  write("k.cpp", "int factor() { return FACTOR; }");
  shell(
      R"(build own.cpp -c -o own.o; for n in 2 3; do mkdir -p $n/lib $n/plug; build -shared k.cpp -DFACTOR=$n -o $n/lib/libk.so
           build -shared own.o name.cpp -DNAME=\"v$n\" -L$n/lib -lk -Wl,-rpath,'$ORIGIN/../lib' -o $n/plug/own.so; done)");
  EXPECT_EQ(verdicts("--with 2/plug/own.so"), "pass");
  EXPECT_EQ(verdicts("--with 3/plug/own.so"), "wrong");
  EXPECT_TRUE(contains(verdicts("--with 2/plug/own.so --with 3/plug/own.so"),
                       "another library of that name"));
}

TEST_F(OwnCode, TwoLibrariesThatWouldShareAStaticAreRefusedWithARemedyThatWorks) {
  write("own.cpp", variant_with("int factor(); extern const char* name;", "name", "factor()"));
  write("name.cpp", "const char* name = NAME;");
  write("k.cpp", "inline int kept = FACTOR; int factor() { return kept; }");
  shell(R"(build own.cpp -c -o own.o; for n in 2 3; do build -shared k.cpp -DFACTOR=$n -o libk$n.so
           build -shared own.o name.cpp -DNAME=\"v$n\" -L. -lk$n -Wl,-rpath,$PWD -o own$n.so; done)");
  EXPECT_TRUE(contains(verdicts("--with own2.so --with own3.so"), "would share kept with"));
  shell("for n in 2 3; do build -shared k.cpp -fno-gnu-unique -DFACTOR=$n -o libk$n.so; done");
  EXPECT_EQ(verdicts("--with own2.so --with own3.so"), "pass wrong");
}

TEST_F(OwnCode, TheCacheSeesTwoLinksChangePlaces) {
  write("own.cpp", variant_with("const int a =\n#include \"a.h\"\n, b =\n#include \"b.h\"\n;",
                                "\"own\"", "a - b"));
  write("three.h", "3");
  write("one.h", "1");
  shell("ln -s three.h a.h; ln -s one.h b.h");
  EXPECT_EQ(verdicts("--with own.cpp"), "pass");
  shell("ln -sf one.h a.h; ln -sf three.h b.h");
  EXPECT_EQ(verdicts("--with own.cpp"), "wrong");
}

TEST_F(OwnCode, LoadingOneLeavesTheFloatingPointModesAlone) {
  write("own.cpp",
        variant_with("#include <cfenv>\nstatic const int set = std::fesetround(FE_UPWARD);",
                     "\"own\"", "std::fegetround() == FE_TONEAREST ? 2 : 3"));
  EXPECT_EQ(verdicts("--with own.cpp"), "pass");
}

TEST_F(OwnCode, TheCacheFollowsHeadersWhereverTheyAreFound) {
  write("own.cpp", variant_with("#include <factor.h>", "\"own\"", "FACTOR"));
  write("system/factor.h", "#define FACTOR 3");
  write("two.h", "#define FACTOR 2");
  write("three.h", "#define FACTOR 3");
  fs::create_directory(folder / "first");
  environment = {"CPLUS_INCLUDE_PATH=system"};
  const std::string words = "--with own.cpp -I first";
  EXPECT_EQ(verdicts(words), "wrong");
  write("system/factor.h", "#define FACTOR 2");
  EXPECT_EQ(verdicts(words), "pass");
  fs::create_symlink("../three.h", folder / "first/factor.h");
  EXPECT_EQ(verdicts(words), "wrong");
  fs::remove(folder / "first/factor.h");
  fs::create_symlink("../two.h", folder / "first/factor.h");
  EXPECT_EQ(verdicts(words), "pass");

  for (const auto& entry : fs::directory_iterator(folder / "cache/objects")) {
    if (entry.path().extension() == ".o") resize_file(entry.path(), 0);
  }
  EXPECT_EQ(verdicts(words), "pass");
}

TEST_F(OwnCode, TheCacheAndResumeFollowLibraries) {
  write("own.cpp", variant_with("int factor();", "\"own\"", "factor()"));
  write("k.cpp", "int factor() { return FACTOR; } char too_large_to_read[2 << 20] = {1};");
  environment = {"LIBRARY_PATH=" + folder.path().string()};
  for (const std::string factor : {"2", "3"}) {
    shell("build -c k.cpp -DFACTOR=" + factor + "; ar rcs libk.a k.o");
    for (const std::string library : {"k", ":libk.a"}) {
      EXPECT_EQ(verdicts("--with own.cpp -l " + library), factor == "2" ? "pass" : "wrong");
    }
  }
  const std::string resume =
      "run mistaken/own --samples 1 --out r --resume --with problem.so --with own.cpp -L . -l k";
  shell("build -shared k.cpp -Wl,--build-id -DFACTOR=2 -o libk.so; touch -d 2020-01-01 libk.so");
  EXPECT_EQ(assay(resume).code, 0);
  EXPECT_TRUE(contains(assay(resume).err, "keeping 1 case"));
  shell("build -shared k.cpp -Wl,--build-id -DFACTOR=3 -o libk.so; touch -d 2020-01-01 libk.so");
  EXPECT_TRUE(contains(assay(resume).err, "another build"));
}

TEST_F(OwnCode, TuningAMacroThatChangesNothingIsRefused) {
  write("own.cpp", variant_with("// UNUSED\n#undef OVERRIDDEN\n#define OVERRIDDEN 2", "\"own\"",
                                "OVERRIDDEN"));
  for (const std::string macro : {"UNUSED", "OVERRIDDEN"}) {
    EXPECT_TRUE(contains(verdicts("--with own.cpp --tune " + macro + "=1,2"),
                         "no source uses the macro " + macro));
  }
}

TEST_F(OwnCode, ASettingIsSkippedOnlyIfTheDeviceRefusesItAndAnotherPasses) {
  write(
      "own.cpp",
      variant_with(
          "#include \"assay/error.hpp\"\nstruct Refused : std::exception, assay::ExceedsDevice {};",
          "\"own\"", "BLOCK == 2 ? throw Refused() : BLOCK == 3 ? throw std::exception() : 2"));
  EXPECT_EQ(verdicts("--with own.cpp --tune BLOCK=1,2,3"), "pass skipped crashed");
  EXPECT_EQ(verdicts("--with own.cpp --tune BLOCK=2"), "crashed");
}

TEST_F(OwnCode, TheCacheSeesAHeaderAppearThatIsOnlyAskedFor) {
  write("own.cpp",
        variant_with(
            "#if __has_include(\"fast.h\")\n#define FACTOR 3\n#else\n#define FACTOR 2\n#endif",
            "\"own\"", "FACTOR"));
  EXPECT_EQ(verdicts("--with own.cpp"), "pass");
  write("fast.h", "");
  EXPECT_EQ(verdicts("--with own.cpp"), "wrong");
}

TEST_F(OwnCode, TheCacheIsUsedIsPrivateAndNeedNotBeWritable) {
  write("own.cpp", variant_with("#warning compiled", "\"own\"", "2"));
  const auto compiles = [&] {
    const Ran ran = assay("validate mistaken/own --with problem.so --with own.cpp");
    EXPECT_EQ(ran.code, 0) << ran.err;
    return static_cast<bool>(contains(ran.err, "compiled"));
  };
  EXPECT_TRUE(compiles());
  EXPECT_FALSE(compiles());
  EXPECT_EQ(status(folder / "cache").permissions(), fs::perms::owner_all);
  for (const auto& entry : fs::recursive_directory_iterator(folder / "cache"))
    EXPECT_EQ(entry.status().permissions() & ~fs::perms::owner_all, fs::perms::none) << entry;
  environment = {"ASSAY_CACHE=own.cpp/cache"};
  EXPECT_TRUE(compiles());
}

TEST_F(OwnCode, FurtherFilesAndFlagsReachTheBuild) {
  write("own.cpp",
        variant_with("int half(); extern \"C\" int rest();", "\"own\"", "half() + rest()"));
  write("half.cpp", "int half() { return HALF; }");
  write("rest.c", "int rest(void) { return 1; }");
  const std::string words = "--with own.cpp --link half.cpp --link rest.c --cflag=-DHALF=";
  EXPECT_EQ(verdicts(words + "1"), "pass");
  EXPECT_EQ(results_in("o/results.json").context.details.at("plugin_flags"), "-DHALF=1");
  EXPECT_EQ(verdicts(words + "2"), "wrong");
  EXPECT_TRUE(contains(verdicts("--with own.cpp --link rest.c --cflag=-DHALF=1"),
                       "nothing defines half(). Add the file that does with --link"));
}

TEST_F(OwnCode, AFileThatIsNoLibraryIsRefusedByCause) {
  write("notes.txt", "text");
  EXPECT_TRUE(contains(verdicts("--with notes.txt"), "neither a source file"));
  write("short.so", text_of("problem.so").substr(0, 5000));
  EXPECT_TRUE(contains(verdicts("--with short.so"), "cut short"));
}

}  // namespace
}  // namespace assay::testing
