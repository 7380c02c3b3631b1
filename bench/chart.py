#!/usr/bin/env python3
"""Draws docs/frames.svg. Usage: ./run bench --benchmark_out=results.json; bench/chart.py results.json"""

import json
import sys
from pathlib import Path

ROWS = [
    ("Streams that fork and join", "step_branches/"),
    ("Uploads and memsets", "step_uploads/"),
    ("Blocking read-backs", "step_read_backs/"),
    ("Loops of random length", "step_loops/"),
    ("A new sequence each step", "step_random/"),
    ("Thrust between kernels", "step_thrust/"),
    ("A physics engine's calls", "step_engine/threads:1/"),
    ("Kernels that fill the GPU", "step_large/"),
]
BARS = [("libcudart", "libcudart_done", "#8a8f98"), ("cudart_lite, in a frame", "done", "#1f6fd0")]
LEFT, LONGEST, TOP, ROW = 220, 440, 64, 48


def text(x, y, words, more=""):
    return f'<text x="{x:.0f}" y="{y}" {more}>{words}</text>'


def bar(x, y, width, colour):
    return f'<rect x="{x}" y="{y}" width="{width:.1f}" height="16" fill="{colour}"/>'


def main():
    results = json.loads(Path(sys.argv[1]).read_text())["benchmarks"]
    rows = [(label, next(each for each in results if each["name"].startswith(name))) for label, name in ROWS]
    scale = LONGEST / max(result[key] for _, result in rows for _, key, _ in BARS)
    parts = [text(12, 22, "Time until a step is done, in microseconds", 'font-weight="bold"')]
    for i, (name, key, colour) in enumerate(BARS):
        parts += [bar(LEFT + 110 * i, 34, 16, colour), text(LEFT + 110 * i + 22, 47, name)]
        for row, (_, result) in enumerate(rows):
            y, width = TOP + ROW * row + 18 * i, result[key] * scale
            parts += [bar(LEFT, y, width, colour), text(LEFT + width + 6, y + 13, f"{result[key]:.0f}")]
    parts += [text(LEFT - 10, TOP + ROW * row + 22, label, 'text-anchor="end"') for row, (label, _) in enumerate(rows)]
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="710" height="{TOP + ROW * len(rows)}" '
        'font-family="sans-serif" font-size="13"><rect width="100%" height="100%" fill="white"/>'
    )
    (Path(__file__).resolve().parent.parent / "docs/frames.svg").write_text("\n".join([head, *parts, "</svg>\n"]))


if __name__ == "__main__":
    main()
