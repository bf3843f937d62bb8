"""What assay.run and assay.validate have found."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator, Mapping
from typing import Any

from ..errors import UsageError
from ..library import library

# A case has these only if it passed, or failed, or was timed on a GPU.
OPTIONAL = ("reason", "time_s", "samples_s", "host_s", "busy_s", "bound_used", "probes", "backward")


class Case:
    """Its attributes are the keys of a case in results.json, and `backward`, another case."""

    def __init__(self, fields: Mapping[str, Any]) -> None:
        vars(self).update(dict.fromkeys(OPTIONAL), **fields)

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"a case has no {name}. It has {', '.join(vars(self))}")

    def __repr__(self) -> str:
        detail = f", {self.time_s * 1e6:.4g} µs" if self.time_s else ""
        return f"<{self.id}: {self.status}{detail}>"


class Results(Mapping[str, Case]):
    """By the variant's name."""

    def __init__(self, text: bytes) -> None:
        self._text = text
        self._cases: dict[str, Case] = {}
        for fields in json.loads(text)["cases"]:
            case = Case(fields)
            if self._cases.setdefault(case.variant, case) is not case:
                vars(self._cases[case.variant])["backward"] = case

    def __getitem__(self, variant: str) -> Case:
        return self._cases[variant]

    def __iter__(self) -> Iterator[str]:
        return iter(self._cases)

    def __len__(self) -> int:
        return len(self._cases)

    def __repr__(self) -> str:
        return self._rendered(b"text").rstrip()

    def _repr_html_(self) -> str:
        return self._rendered(b"html")

    def save(self, folder: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """As results.json and report.html, for `assay report` and `assay compare`."""
        self._rendered(b"text", os.fsencode(folder), overwrite)

    def _rendered(self, form: bytes, folder: bytes | None = None, overwrite: bool = False) -> str:
        answer = json.loads(library().assay_render(self._text, form, folder, overwrite))
        if "error" in answer:
            raise UsageError(answer["error"].replace("--overwrite", "overwrite=True"))
        return str(answer["text"])
