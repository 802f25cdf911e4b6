"""The examples in the README and the docs."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]


def examples(language):
    """(page, code) for each fenced block of that language."""
    found = [
        (page.name, code)
        for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
        for code in re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.S | re.M)
    ]
    assert found
    return found
