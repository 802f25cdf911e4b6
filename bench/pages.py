"""The parts of the manual that benchmarks write."""

import re
from pathlib import Path

DOCS = Path(__file__).parents[1] / "docs"
README = DOCS.parent / "README.md"
PERFORMANCE = DOCS / "performance.md"
FIGURES = DOCS / "figures.md"


def replace_section(page: Path, name: str, text: str) -> None:
    """Rewrites what stands between <!-- name --> and <!-- end -->."""
    _replace(page, rf"(<!-- {name} -->\n)(?s:.*?)(?=<!-- end -->)", f"{text}\n")


def replace_row(page: Path, name: str, cells: list[str]) -> None:
    """Rewrites the row of a table whose first cell is a link with that text."""
    _replace(page, rf"(?m)^(\| \[{re.escape(name)}\]\S+ \|).*", f" {' | '.join(cells)} |")


def _replace(page: Path, pattern: str, text: str) -> None:
    updated, count = re.subn(pattern, lambda found: found[1] + text, page.read_text())
    if count != 1:
        raise SystemExit(f"{page} needs one place that matches {pattern}")
    page.write_text(updated)
