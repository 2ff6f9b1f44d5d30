import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("notebooks/*.ipynb")]


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(encoding="utf-8"), flags=re.M | re.S)


def links(page):
    """Return the file and the anchor of each relative link."""
    found = re.findall(r"\]\((?!\w+:)([^)#\s]*)#?([^)\s]*)\)", re.sub("`.*?`", "", prose(page)))
    return [((page.parent / file).resolve() if file else page, anchor) for file, anchor in found]


def anchors(page):
    """Name the headings as GitHub does."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", sorted(PAGES), ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    assert not [
        f"{file.name}#{anchor}"
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]


def test_the_readme_lists_every_page():
    assert set(ROOT.glob("docs/*.md")) <= {file for file, _ in links(ROOT / "README.md")}
