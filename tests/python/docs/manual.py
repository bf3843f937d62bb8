"""The manual's pages, and the fenced blocks, tables and quoted spans in them."""

import re
import textwrap
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
PAGES = {
    path.name: path
    for path in (ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md")))
}
FENCED = re.compile(r"^ *(```+|~~~+)(.*?)\n(.*?)^ *\1$", re.MULTILINE | re.DOTALL)


@dataclass(frozen=True)
class Block:
    page: str
    line: int
    heading: str
    language: str
    text: str

    def __str__(self):
        return f"{self.page}:{self.line}"


def without_blocks(text):
    return FENCED.sub("", text)


def blocks_in(page):
    text = PAGES[page].read_text()
    for found in FENCED.finditer(text):
        headings = re.findall(r"^#+ (.*)", without_blocks(text[: found.start()]), re.MULTILINE)
        line = text.count("\n", 0, found.start(3)) + 1
        yield Block(page, line, headings[-1], found[2], textwrap.dedent(found[3]))


BLOCKS = [block for page in PAGES for block in blocks_in(page)]


def blocks(language, page=None):
    return [one for one in BLOCKS if one.language == language and page in (None, one.page)]


def prose(page):
    return without_blocks(PAGES[page].read_text())


def section(page, heading):
    """Up to the next heading of any level."""
    return re.split(r"\n#+ ", re.split(rf"\n#+ {re.escape(heading)}\n", prose(page))[1])[0]


def rows(text):
    """The cells of each row of the tables in `text`, less their heads."""
    bodies = re.findall(r"^\|[-|]+\|\n((?:\|.*\n)+)", text, re.MULTILINE)
    return [line[2:-2].split(" | ") for body in bodies for line in body.splitlines()]


def spans(text):
    return [" ".join(span.split()) for span in re.findall(r"`([^`]+)`", text)]


def assert_shown(shown, printed):
    """The words of an excerpt come in the output, in their order. Figures and units may differ."""
    remaining = iter(words(printed))
    missing = next((word for word in words(shown) if word not in remaining), None)
    assert missing is None, f"no `{missing}` at its place in:\n{printed}"


def words(output):
    found = re.findall(r"[A-Za-z_]{3,}", output)
    return [word for word in found if word not in ("limit", "mem", "ops")]


def files_in(page):
    """The whole files that a page has its reader write, by name."""
    if page == "bring-cpp.md":
        return {"rms.cu": rms_plug_in()}
    named = ((file_name(block), block.text) for block in BLOCKS if block.page == page)
    return {name: text for name, text in named if name}


def file_name(block):
    found = re.match(r"(?://|#) (\w+\.\w+)\n", block.text)
    return found and found[1]


def rms_plug_in():
    """Step 3's line goes beside the one that it mends, so that one compilation sees both."""
    problem, *variants, mended = (block.text for block in blocks("cpp", "bring-cpp.md"))
    [faulty] = re.findall(r"^.* own \+= .*\n", "".join(variants), re.MULTILINE)
    end = problem.index("}  // namespace")
    return problem[:end] + "".join(variants).replace(faulty, faulty + mended) + problem[end:]
