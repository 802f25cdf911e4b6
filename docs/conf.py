"""The site's settings. Its source folder is the repository's root, for the README's sake."""

import re
from pathlib import Path

import argpeak

project = "argpeak"
release = argpeak.__version__
extensions = ["myst_parser", "breathe", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
root_doc = "docs/index"
include_patterns = ["README.md", "CHANGELOG.md", "CONTRIBUTING.md", "docs/*.md", "docs/reference/*"]
exclude_patterns = ["build"]

myst_heading_anchors = 3
napoleon_custom_sections = ["Returns"]
autodoc_typehints = "none"
autodoc_inherit_docstrings = False
breathe_projects = {"argpeak": "../build/doxygen/xml"}
breathe_default_project = "argpeak"
breathe_default_members = ("members", "undoc-members")
# Each header opens the namespace again.
suppress_warnings = ["duplicate_declaration.cpp"]
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = f"argpeak {release}"
html_static_path = ["static"]
html_css_files = ["tables.css"]
html_show_copyright = False
html_copy_source = False

# The Python reference lists its entries by hand, to group them by topic. None may be forgotten.
_reference = (Path(__file__).parent / "reference/python.rst").read_text()
_listed = re.findall(r"auto(?:function|class):: (\w+)", _reference)
if _missing := set(argpeak.__all__) - {"__version__", *_listed}:
    raise ValueError(f"docs/reference/python.rst lacks {sorted(_missing)}")
