"""The parts of the manual that benchmarks write."""

import re
from pathlib import Path

PERFORMANCE = Path(__file__).parents[1] / "docs" / "performance.md"


def replace_section(page: Path, name: str, text: str) -> None:
    """Rewrites what stands between <!-- name --> and <!-- end -->."""
    pattern = re.compile(rf"(<!-- {name} -->\n).*?(?=<!-- end -->)", re.DOTALL)
    updated, count = pattern.subn(lambda found: f"{found[1]}{text}\n", page.read_text())
    if count != 1:
        raise SystemExit(f"{page} needs one section <!-- {name} -->")
    page.write_text(updated)
