"""What KernelBench's files say without being run: which are solutions, and what those declare."""

from __future__ import annotations

import ast
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Any

DECLARING = {"variant", "Problem"}


def nodes_in(path: Path) -> list[ast.AST] | None:
    """None unless it is Python."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # they come when it is imported
            return list(ast.walk(ast.parse(path.read_bytes())))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def declares_itself(nodes: list[ast.AST]) -> bool:
    """Whether it takes one of assay's own declarations from the package, under whatever name."""
    imports = [name for one in nodes if isinstance(one, ast.Import) for name in one.names]
    aliases = {one.asname or "assay" for one in imports if one.name.split(".")[0] == "assay"}
    for one in nodes:
        match one:
            case ast.ImportFrom(module="assay") if any(
                x.name in {*DECLARING, "*"} for x in one.names
            ):
                return True
            case ast.Attribute(value=ast.Name(id=name)) if (
                name in aliases and one.attr in DECLARING
            ):
                return True
    return False


def names_bound_by(nodes: list[ast.AST]) -> set[str]:
    names = {one.name for one in nodes if isinstance(one, (ast.ClassDef, ast.FunctionDef))}
    names |= {one.asname or one.name for one in nodes if isinstance(one, ast.alias)}
    return names | {x.id for x in nodes if isinstance(x, ast.Name) and isinstance(x.ctx, ast.Store)}


def solutions_among(files: Iterable[str]) -> set[str]:
    """Those that need not be imported for a problem's sake. One may be too broken to tell."""
    texts = {file: Path(file).read_bytes() for file in files if file.endswith(".py")}
    if not any(b"get_inputs" in text or b"ModelNew" in text for text in texts.values()):
        return set()
    parsed = {file: nodes_in(Path(file)) for file in texts}
    parsed = {file: nodes for file, nodes in parsed.items() if not declares_itself(nodes or [])}
    names = {file: names_bound_by(nodes) for file, nodes in parsed.items() if nodes is not None}
    problems = {file for file in names if {"Model", "get_inputs"} <= names[file]}
    solutions = {file for file in names if "ModelNew" in names[file]}
    broken = parsed.keys() - names.keys() if problems else set()
    if problems and solutions:  # among those, one that lacks ModelNew is a failed attempt
        broken |= {
            file for file in names.keys() - problems - solutions if b"assay" not in texts[file]
        }
    # A solution may keep its own copy of the Model that another file has given.
    return (solutions if problems - solutions else solutions - problems) | broken


def attributes_in(path: Path) -> dict[str, Any]:
    """Those of ModelNew that are written out as constants, in its class or after it."""
    assignments: list[tuple[str, ast.expr | None]] = []
    for node in nodes_in(path) or []:
        is_class = isinstance(node, ast.ClassDef) and node.name == "ModelNew"
        for one in node.body if isinstance(node, ast.ClassDef) and is_class else [node]:
            if isinstance(one, (ast.Assign, ast.AnnAssign)):
                targets = one.targets if isinstance(one, ast.Assign) else [one.target]
                assignments += [
                    (name, one.value) for x in targets if (name := attribute_in(x, is_class))
                ]
    found = {}
    for name, value in assignments:
        try:
            found[name] = ast.literal_eval(value or "")
        except (ValueError, TypeError, SyntaxError):
            continue
    return found


def attribute_in(target: ast.expr, within_class: bool) -> str:
    match target:
        case ast.Name(id=name) if within_class:
            return name
        case ast.Attribute(value=ast.Name(id="ModelNew"), attr=name):
            return name
    return ""
