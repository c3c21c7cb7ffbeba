"""The examples in docs/frameworks.md."""

import re

from support import ROOT


def test_the_examples_hold():
    examples = re.findall(r"```python\n(.*?)```", (ROOT / "docs/frameworks.md").read_text(), re.S)
    assert len(examples) == 2
    for example in examples:
        exec(example, {})
