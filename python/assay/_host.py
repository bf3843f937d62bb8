"""The host that the assay program starts when it is given a .py file.

usage: _host.py LIBASSAY BYTECODE_FOLDER [--later] SCRIPT...

It is run by its path, so that it needs nothing installed and takes the package that it lies in.
"""

import importlib
import importlib.util
import sys
from pathlib import Path


def keep_bytecode_in(folder: str) -> None:
    """Many containers have PyTorch without its bytecode, and would compile it at every start."""
    torch = importlib.util.find_spec("torch")
    if folder and torch and torch.cached and not Path(torch.cached).exists():
        sys.pycache_prefix, sys.dont_write_bytecode = sys.pycache_prefix or folder, False


if __name__ == "__main__":
    if sys.version_info < (3, 10):  # before the package, which an older one cannot import
        print("assay: .py files need Python 3.10 or later. Set ASSAY_PYTHON", file=sys.stderr)
        sys.exit(3)
    folder = Path(__file__).parent
    # Otherwise a user's `import library` would find one of ours.
    sys.path[:] = [place for place in sys.path if Path(place).resolve() != folder.resolve()]
    keep_bytecode_in(sys.argv[2])
    spec = importlib.util.spec_from_file_location("assay", folder / "__init__.py")
    assert spec is not None and spec.loader is not None
    sys.modules["assay"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["assay"])
    importlib.import_module("assay.bridge.host").main(sys.argv[1], sys.argv[3:])
