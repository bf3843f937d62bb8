"""An interpreter with a libstdc++ of its own, as conda's has, beside the one that libassay uses."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from assay.frameworks.cpp_library import NAME, copy_of_libassay

BODY = """
    sweeps, converged = 0, False
    while sweeps < max_sweeps and not converged:
        target = (phi.roll(1) + phi.roll(-1) - b) / 2
        converged = sweeps % check_every == 0 and (target - phi).abs().sum().item() <= tolerance
        phi, sweeps = omega * target + (1 - omega) * phi, sweeps + 1
    return phi, sweeps, int(converged)
"""


def test_a_starter_that_imports_no_framework_runs_as_written_and_filled_in(assay_program):
    for name in ("blank", "filled"):
        assert assay_program(f"new jacobi/{name} --python --cpu").returncode == 0
    head = (assay_program.folder / "filled.py").read_text().partition("    raise ")[0]
    arguments = "(b, phi, *, omega, tolerance, check_every, max_sweeps)"
    assay_program.write("filled.py", head.replace("(b, phi)", arguments) + BODY)
    assay_program.expect(
        "validate jacobi/blank jacobi/filled --with blank.py --with filled.py --set cells=20",
        {"blank": ("skipped", "not written yet"), "filled": ("pass", "")},
    )


@pytest.mark.parametrize(("version", "is_newer"), [("0.9", False), ("0.100", True)])
def test_the_process_gets_the_newer_copy_and_no_other(assay_program, version, is_newer):
    [usual] = copy_of_libassay()
    own = assay_program.folder / "lib" / f"{NAME}.{version}"
    own.parent.mkdir()
    shutil.copy(usual, own)
    own.with_name(NAME).symlink_to(own)
    program = f"""
import sys
sys.base_prefix = {str(assay_program.folder)!r}
import assay.library
assay.library.library()
print(*{{line.split()[-1] for line in open("/proc/self/maps") if "libstdc++" in line}})
"""
    loaded = subprocess.check_output(
        [sys.executable, "-c", program], cwd=assay_program.root / "python", text=True
    )
    assert Path(loaded.strip()) == (own if is_newer else usual).resolve()
