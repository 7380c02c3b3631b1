#!/usr/bin/env python3
"""Checks that each entry point with a stream parameter, for any toolkit, hands it to something that maps stream 0."""
import pathlib
import re
import sys

DEFINITION = re.compile(r"^cudaError_t (\w+(?:\([^()]*\))?)\(([^{;]*)\) \{(.*?\}$(?=\n(?![ }])))", re.M | re.S)
MAPS = re.compile(
    r"\b(entry|entry_on_stream|entry_borrowing|using_stream_at|map_stream|begun_on|use\.begin)\(\s*(stream|source)\b"
    r"|plain_launch|configure\("  # launch_kernel() maps it
    r"|(save|restore)_scene\("  # these map it for the scene that they are given
    r"|return (_*cuda\w+|[A-Z_]+\(cuda\w+, \))\("  # another entry point does
)
EXEMPT = {"cudaStreamDestroy"}  # it refuses stream 0

checked, missing = 0, []
for path in sorted(pathlib.Path(sys.argv[1], "cudart_lite").glob("*.cpp")):
    for name, parameters, body in DEFINITION.findall(path.read_text().partition('extern "C" {')[2]):
        if "cudaStream_t" not in parameters or name in EXEMPT or name.startswith("cudaStreamCreate"):
            continue
        checked += 1
        if not MAPS.search(body):
            missing.append(f"{path.name}: {name}")
print(f"{checked} entry points take a stream. These do not map it: {missing}")
sys.exit(1 if missing or checked < 100 else 0)
