"""Each block is of a kind that is tested, and those that are data are read."""

from .manual import BLOCKS, PAGES, ROOT, blocks, prose

TESTED = {"sh", "console", "cpp", "python", "json", "cmake"}
OUTPUT_AND_DIAGRAMS = "text"


def test_every_block_is_closed_and_in_a_language_that_is_tested():
    assert not [page for page in PAGES if "```" in prose(page)]
    assert not [str(one) for one in BLOCKS if one.language not in {*TESTED, OUTPUT_AND_DIAGRAMS}]
    assert {one.language for one in BLOCKS} >= TESTED


def test_the_cmake_lines_are_those_of_the_example_that_is_built():
    built = (ROOT / "examples/cmake/CMakeLists.txt").read_text().splitlines()
    shown = [line for block in blocks("cmake") for line in block.text.splitlines()]
    assert not [line for line in shown if line not in built]


def test_the_json_is_enough_for_report_and_compare(assay_program):
    [least] = blocks("json")
    assay_program.write("least.json", least.text)
    assert "25.1 ms" in assay_program("report least.json --format md").stdout
    assert "1 same" in assay_program("compare least.json least.json").stdout
