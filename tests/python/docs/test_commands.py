"""Each page's commands, in their order and in one folder, on a machine without a GPU.

An `assay` command must parse as it is written. It is then run, and must succeed or say that it
lacks a GPU or one of NVIDIA's tools. One that is shown with its output must print that.
"""

import json
import os
import re
import shlex
import shutil
import subprocess

import numpy as np
import pytest

from .manual import BLOCKS, PAGES, ROOT, assert_shown, blocks, files_in, prose, spans

# By a part of the command. Only its syntax and the paths that it names are checked.
NOT_RUN = {
    "scripts/test": "it runs this test",
    "pip install ": "it needs the network, or a wheel, which takes many minutes to build",
    "scripts/wheel": "the same; test_wheel.py tries what chooses among its builds",
    "conda ": "it needs the network",
    "survey_bound.py": "it needs KernelBench's files and a GPU",
    "meson ": "tests/cli/installed_test.cpp installs, and builds this example",
    "cmake ": "the same",
    "ctest ": "the same",
    "./your-program": "it is the reader's",
}

# Its arguments are parsed too.
ONLY_PARSED = {
    "dot/libdot.so": "tests/cli/installed_test.cpp builds and runs it",
    "square_assay.cu": "the same",
    "reduce.cu": "nvcc takes 50 s; tests/cli/own_kernel_test.cpp runs the file on a GPU",
    "mine.cu": "nvcc takes 6 s; tests/cli/own_gpu_code_test.cpp runs the file on a GPU",
    "examples/layer_norm.py": "it needs Triton; test_examples.py runs it on a GPU",
    "examples/attention.py": "the same",
    "solution.py": "the files are the reader's; test_kernelbench.py runs such files",
    "submission.py": "the files are the reader's; test_gpu_mode.py runs such files",
}

# What stands in for a program that builds, or that starts assay.
LAUNCHERS = {
    r"^(\.\./base/)?scripts/run\b": "assay run",
    r'^(build/assay|"\$HOME/assay/bin/assay") ': "assay ",
    r"^(srun|mpirun -n \d+|ncu .*?) assay ": "assay ",
    r" \|\| \[ \$\? = 1 \]$": "",
}

# Smaller sizes, and cheaper files.
CHEAPER = {
    r"^assay run( --suite smoke)?$": r"\g<0> --dry-run",
    r"--with silu.py": r"\g<0> --set count=1000",
    r"^assay audit --with rms.cu": r"\g<0> --set rows=4",
    r"^assay audit --with saxpy.cu": r"\g<0> --set count=1000",
    r"--tune BLOCK=\S+": "--dry-run",
    r"--shard auto|--resume": r"\g<0> particles/cpu --set count=9",
    r"^assay simulate gray_scott": r"\g<0> --set width=32 --set height=32",
    r"^assay simulate wave": r"\g<0> --set count=16",
}

RESULTS = "mkdir -p $run && cp docs/h100-results.json $run/results.json"
PUSH = "git update-ref refs/remotes/origin/main HEAD"
# What a command takes for granted, by its start.
GIVEN = {
    "assay report results/h100 --out": f"for run in results/{{h,a}}100; do {RESULTS}; done",
    "assay ab origin/main:": PUSH,
    "git worktree add": f"git init && git commit --allow-empty -m First && {PUSH}",
    "assay report new": f"for run in old new; do {RESULTS}; done",
    "assay check cases": "assay simulate gray_scott --input cases/* --out s && mv s/output cases/*",
}

OTHER_PROGRAMS = ("git", "gnuplot", "sed", "set")
FAILURE = re.compile(r"^ *(wrong|unjudged|slower) ", re.M)
LACK = re.compile(r"^assay: .*(GPU|NVIDIA|CUDA|(ncu|nsys|sanitizer|nvcc) was not found)", re.M)


def commands_in(block):
    text = block.text.replace("\\\n", "")
    lines = re.findall(r"^\$ (.*)", text, re.M) if block.language == "console" else text.split("\n")
    for line in filter(None, lines):
        for command in line.partition(" #")[0].split(" && "):
            yield " ".join(command.split())


def rewritten(command, rules):
    for pattern, replacement in rules.items():
        command = re.sub(pattern, replacement, command)
    return command


COMMANDS = [
    (block, command)
    for block in BLOCKS
    if block.language in ("sh", "console")
    for command in commands_in(block)
]


class Shell:
    def __init__(self, program):
        self.folder = program.folder / "work"
        self.folder.mkdir()
        for name in ("examples", "docs"):
            (self.folder / name).symlink_to(ROOT / name)
        inherited = program.environment.items()
        self.environment = {
            **{name: value for name, value in inherited if not name.startswith("GIT_")},
            "PATH": f"{program.build}{os.pathsep}{os.environ['PATH']}",
            "CUDA_VISIBLE_DEVICES": "",
            "OMP_NUM_THREADS": "1",  # threads that wait for busy cores would decide `ab`'s verdict
            "SLURM_PROCID": "0",
            "SLURM_NTASKS": "1",
            "GIT_CONFIG_GLOBAL": os.devnull,
            **{f"GIT_{who}_NAME": "Reader" for who in ("AUTHOR", "COMMITTER")},
            "EMAIL": "reader@example.org",
        }

    def __call__(self, command, *options):
        ran = subprocess.run(
            ["bash", *options, "-c", command],
            cwd=self.folder,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            check=False,
        )
        print(f"$ {command}\n{ran.stderr}{ran.stdout}")
        return ran

    def succeed(self, command):
        if "git" in command.split() and not shutil.which("git"):
            pytest.skip("there is no git")
        assert self(command).returncode == 0, command

    def parse(self, command):
        """The files are opened straight after the arguments are read, and this one first."""
        ran = self(re.sub(r"^assay \w+", r"\g<0> --with absent.cpp", command))
        assert ran.stderr.startswith("assay: cannot read absent.cpp"), command

    def run_assay(self, command, shown=""):
        ran = self(re.sub(r"^assay run\b(?!.*--samples)", r"\g<0> --samples 3", command))
        if "matches nothing in this build" in ran.stderr and not self.has_cuda():
            pytest.skip("this build has no CUDA")
        if shown:
            assert_shown(shown, ran.stdout)
            assert ran.returncode == (1 if FAILURE.search(shown) else 0), command
        else:
            lacks = ran.returncode == 3 and LACK.search(ran.stderr)
            assert ran.returncode == 0 or lacks, command

    def has_cuda(self):
        [problem] = json.loads(self("assay list gemm --json").stdout)["problems"]
        return any(variant["device"] == "gpu" for variant in problem["variants"])


def try_command(shell, block, written):
    assert shell(written, "-n").returncode == 0, f"{block}: {written}"
    for path in re.findall(r"(?<![\w/])(?:examples|scripts|docs)/[\w./-]+", written):
        assert (ROOT / path).exists(), f"{block}: {path}"
    command = rewritten(written, LAUNCHERS)
    for start, preparation in GIVEN.items():
        if command.startswith(start):
            shell.succeed(preparation)
    program, *arguments = shlex.split(command)
    if program != "assay":
        if any(part in command for part in NOT_RUN):
            return
        assert program in OTHER_PROGRAMS, f"{block}: no rule covers `{written}`"
        if program == "gnuplot" and not shutil.which(program):
            assert all((shell.folder / name).exists() for name in arguments[1:-1]), command
        else:
            shell.succeed(command)
        return
    shell.parse(command)
    if any(part in command for part in ONLY_PARSED):
        return
    shown = block.text.partition("\n")[2] if block.language == "console" else ""
    shell.run_assay(rewritten(command, CHEAPER), shown)
    if arguments[0] == "profile":  # it looks for its tool before it reads --set
        choice = re.sub(r" --tool \w+| -- .*", "", command.removeprefix("assay profile"))
        shell.run_assay(f"assay run --dry-run{choice}")


@pytest.mark.parametrize("page", dict.fromkeys(block.page for block, _ in COMMANDS))
def test_the_commands_of_a_page_work(assay_program, page):
    shell = Shell(assay_program)
    files = files_in(page)
    if page == "inputs.md":
        files["track.csv"] = blocks("text", page)[0].text
        np.savez(shell.folder / "start.npz", u=np.ones((6, 8), "f"), v=np.zeros((6, 8), "f"))
    for name, text in files.items():
        assert any(name in command for block, command in COMMANDS if block.page == page)
        (shell.folder / name).write_text(text)
    once_each = {command: block for block, command in COMMANDS if block.page == page}
    for command, block in once_each.items():
        try_command(shell, block, command)


def test_no_rule_has_outlived_its_command():
    written = [command for _, command in COMMANDS]
    commands = written + [rewritten(command, LAUNCHERS) for command in written]
    patterns = [*map(re.escape, [*NOT_RUN, *ONLY_PARSED, *GIVEN]), *LAUNCHERS, *CHEAPER]
    assert not [one for one in patterns if not any(re.search(one, line) for line in commands)]


def test_commands_in_prose_have_the_options_that_they_are_shown_with(assay_program):
    shown = {}
    for page in PAGES:
        for span in spans(prose(page)):
            if found := re.match(r"assay ([a-z]+)(.*)", span):
                shown.setdefault(found[1], set()).update(re.findall(r"--[\w-]+", found[2]))
    assert "run" in shown
    for command, options in shown.items():
        ran = assay_program(f"{command} --help")
        assert ran.returncode == 0
        assert options <= set(re.findall(r"--[\w-]+", ran.stdout.partition("Examples:")[0]))
