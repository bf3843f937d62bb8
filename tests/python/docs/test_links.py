"""Links between the pages, and the pages that source files name."""

import re

from .manual import PAGES, ROOT, prose


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", one).lower().replace(" ", "-") for one in headings}


def links(page):
    for target in re.findall(r"\]\((?!https://)([^)]+)\)", prose(page)):
        file, _, anchor = target.partition("#")
        yield (PAGES[page].parent / file).resolve() if file else PAGES[page], anchor


def test_every_link_leads_to_a_file_and_a_heading():
    assert not [
        f"{page}: {path.name}#{anchor}"
        for page in PAGES
        for path, anchor in links(page)
        if not path.exists() or (anchor and anchor not in anchors(path.name))
    ]


def test_the_readme_links_every_page():
    assert set(PAGES) - {path.name for path, _ in links("README.md")} == {"README.md"}


def test_the_pages_that_the_python_package_and_the_scripts_name_exist():
    sources = [*ROOT.glob("python/**/*.py"), *ROOT.glob("scripts/*.py")]
    named = {name for path in sources for name in re.findall(r"docs/(\S+\.md)", path.read_text())}
    assert named
    assert named <= set(PAGES)
