"""The manual's Python examples run, and its links lead somewhere."""

import re

import pytest

from docs.make_model_table import page as model_page
from tests.helpers import ROOT
from tfkg.models import MODELS

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLES = [
    pytest.param(code, id=f"{page.name}-{n}")
    for page in PAGES
    for n, code in enumerate(re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL))
]


@pytest.mark.parametrize("code", EXAMPLES)
def test_example_runs(code, monkeypatch):
    monkeypatch.setattr("tfkg.models.MODELS", dict(MODELS))
    exec(code, {})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    prose = re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        text = (page.parent / (target or page.name)).read_text()
        headings = re.findall(r"^#+ (.*)", text.replace("`", "").lower(), re.MULTILINE)
        assert not anchor or anchor in [heading.replace(" ", "-") for heading in headings]


def test_the_model_table_is_current():
    assert (ROOT / "docs/models.md").read_text() == model_page()
