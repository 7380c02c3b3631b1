#!/usr/bin/env python3
"""Checks that C, C++ and CUDA blocks in the docs are excerpts of compiled files, and that links to files hold."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SOURCE_SUFFIXES = {".c", ".cpp", ".cu", ".cuh", ".h", ".hpp"}
BLOCK = re.compile(r"^ *```(\w*)\n(.*?)^ *```", re.M | re.S)
LINK = re.compile(r"\]\((?!\w+:)([^)#\s]+)")


def normalised(text):
    """An excerpt may be indented differently from its source."""
    return "\n" + "\n".join(line.strip() for line in text.strip().splitlines()) + "\n"


def problems(page, sources):
    text = page.read_text()
    for block in BLOCK.finditer(text):
        if block[1] in ("c", "cpp", "cuda") and not any(normalised(block[2]) in source for source in sources):
            yield text.count("\n", 0, block.start()) + 1, "this block is no excerpt of a file in samples/ or tests/"
    prose = BLOCK.sub(lambda block: "\n" * block[0].count("\n"), text)
    for link in LINK.finditer(re.sub(r"`[^`\n]*`", "", prose)):
        if not (page.parent / link[1]).exists():
            yield link.string.count("\n", 0, link.start()) + 1, f"the link to {link[1]} is broken"


def main():
    files = [path for folder in ("samples", "tests") for path in (ROOT / folder).rglob("*")]
    sources = [normalised(path.read_text()) for path in files if path.suffix in SOURCE_SUFFIXES]
    pages = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("samples/**/*.md")])
    found = [f"{page.relative_to(ROOT)}:{line}: {what}" for page in pages for line, what in problems(page, sources)]
    sys.exit("\n".join(found) or None)


if __name__ == "__main__":
    main()
