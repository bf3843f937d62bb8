#include "results/sharing.hpp"

#include "base/text.hpp"
#include "reports/reproduce.hpp"
#include "results/results_file.hpp"
#include "tests/results/made_up.hpp"

namespace assay::testing {
namespace {

std::string shared_command(const std::string& definition) {
  Results results = small_ladder();
  results.context.command = "assay run " + definition;
  return fit_to_share(results).context.command.substr(std::string("assay run ").size());
}

TEST(Sharing, AHomeFolderBecomesATildeOnlyWhereItStartsAPath) {
  EXPECT_EQ(without_home("File \"/home/ada/k.py\", -I/home/ada.l/inc in /home/ada"),
            "File \"~/k.py\", -I~/inc in ~");
  EXPECT_EQ(without_home("/data/home/ada src/home/x /homework/x /home/"),
            "/data/home/ada src/home/x /homework/x /home/");
}

TEST(Sharing, TheValueOfASecretIsHiddenAndThatOfASizeOrATypeIsNot) {
  for (const std::string secret :
       {"-DAPI_KEY=abc", "-D HF_TOKEN=hf_abcdef", "--cflag=-DPASSWORD=1234", "-DClientSecret=x",
        "--cflag=-Xcompiler=-DLICENSE_KEY=QWERTY", "-DSERVER=https://me:word@example.com",
        "-DX=a1b2c3d4e5f6g7h8i9j0k1l2"}) {
    EXPECT_TRUE(shared_command(secret).ends_with("=***'")) << shared_command(secret);
  }
  for (const std::string harmless :
       {"-DNUM_TOKENS=128", "-DMAX_TOKEN=4096", "-DKEY=uint64_t", "-DKEY_TYPE=Pair", "-DKEY=uint2",
        "-DPASS=forward", "-DUSE_AUTH=true", "-DPASSES=3", "-DBLOCK=256", "--set key=random",
        "--cflag=-gencode=arch=compute_90a,code=sm_90a", "-DCOUNT=100000000000000000000"}) {
    EXPECT_EQ(shared_command(harmless), harmless);
  }
}

TEST(Sharing, ASecretGoesWhereverItAppears) {
  Results results = small_ladder();
  results.context.command = "assay run " + shell_quoted("--cflag=-DAUTH=\"open sesame\"");
  results.context.details["plugin_flags"] = "-DAUTH=\"open sesame\"";
  results.cases[2].verdict.reason = "it did not compile: 'open sesame' is no number";
  EXPECT_FALSE(contains(results_to_json(fit_to_share(results)), "sesame"));
}

TEST(Sharing, TheCommandThatRepeatsACaseFindsTheHomeFolder) {
  Results results = small_ladder();
  results.context.command = "assay run --with '/home/ada/my k.cu' -I/home/ada/inc";
  results = fit_to_share(results);
  EXPECT_TRUE(contains(reproduce_command(results.context, results.cases[0]),
                       R"(--with "$HOME"'/my k.cu' -I"$HOME"/inc)"));
}

}  // namespace
}  // namespace assay::testing
