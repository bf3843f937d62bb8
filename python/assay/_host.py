"""The host that the assay program starts when it is given a .py file.

usage: _host.py LIBASSAY BYTECODE_FOLDER [--later] SCRIPT...

It is run by its path, so that it needs nothing installed and takes the package that it lies in.
"""

import importlib
import importlib.util
import os
import sys
from importlib.machinery import SourceFileLoader
from pathlib import Path
from typing import Any


def keep_bytecode_in(folder: str) -> None:
    """Many containers have PyTorch without its bytecode, and would compile it at every start."""
    torch = importlib.util.find_spec("torch")
    if not (folder and torch and torch.origin and torch.cached) or sys.pycache_prefix:
        return
    if Path(torch.cached).exists():
        return
    homes = [Path(torch.origin).parents[1], Path(os.__file__).parent, Path(__file__).parent]
    write = SourceFileLoader.set_data

    # Bytecode goes by a file's date and size, which an edit of the user's own may leave alone.
    def write_if_installed(loader: SourceFileLoader, *given: Any, **named: Any) -> None:
        if any(map(Path(loader.path).is_relative_to, homes)):
            write(loader, *given, **named)

    SourceFileLoader.set_data = write_if_installed  # type: ignore[method-assign,assignment]
    sys.pycache_prefix, sys.dont_write_bytecode = folder, False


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
