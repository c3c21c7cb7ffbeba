"""The examples in the pages that all languages share."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[4]


@pytest.mark.parametrize(
    "page",
    [
        "model",
        "fusion",
        "arrays",
        "derivatives",
        "programs",
        "control-flow",
        "long-runs",
        "freezing",
        "coming-from",
        "linear-algebra",
        "meshes",
        "convolutions",
        "visibility",
        "optimisers",
        "neural-fields",
    ],
)
def test_the_examples_hold(page):
    examples = re.findall(r"```python\n(.*?)```", (ROOT / f"docs/{page}.md").read_text(), re.S)
    assert examples
    for example in examples:
        assert "assert" in example
        exec(example, {})


def test_the_architecture_page_shows_what_its_program_prints(capsys):
    page = (ROOT / "docs/architecture.md").read_text()
    exec(re.search(r"```python\n(.*?)```", page, re.S)[1], {})
    printed, shown = capsys.readouterr().out, re.findall(r"```text\n(.*?)```", page, re.S)
    assert len(shown) == 5
    for form in shown:
        assert form in printed
