#!/usr/bin/env python3
"""Checks the versions in driver/functions/*.def against a toolkit's headers.

Usage: driver_versions.py COMPILER PATH/cudaTypedefs.h
"""
import collections
import pathlib
import re
import subprocess
import sys

OLDEST_DRIVER = 12000
# Functions whose only listed version is older than the header's on purpose. Their .def lines say why.
PINNED = {"GraphicsResourceSetMapFlags"}

# After the marker, each entry gives its name, its version and what cuda.h turns that name into.
LISTING = """#include <cuda.h>
#define DRIVER_ENTRY(member, name, version, Type, per_thread, ordering) @entry #name version per_thread cu##name
#include "driver/functions.def"
"""


def versions_in_header(typedefs):
    versions = collections.defaultdict(set)
    for name, version in re.findall(r"\*PFN_cu([A-Za-z0-9]+)_v(\d+)\)", typedefs.read_text()):
        versions[name].add(int(version))
    return {name: sorted(each) for name, each in versions.items()}


def listed_functions(compiler, headers):
    root = pathlib.Path(__file__).resolve().parents[2]
    command = [compiler, "-E", "-P", "-x", "c++", f"-I{root}", f"-I{headers}", "-"]
    text = subprocess.run(command, input=LISTING, stdout=subprocess.PIPE, text=True, check=True).stdout
    listed = collections.defaultdict(set)
    for name, version, symbol in re.findall(r'@entry "(\w+)" (\d+) false (\w+)', text):
        listed[name, symbol].add(int(version))
    return listed


def faults(name, symbol, listed, known):
    # cuName_v2 is the second signature of cuName.
    suffix = re.fullmatch(f"cu{name}_v(\\d)", symbol)
    in_use = known[min(int(suffix[1]), len(known)) - 1] if suffix else known[0]
    if max(listed) < in_use and name not in PINNED:
        yield f"is pinned to {max(listed)}, and the header uses {in_use}"
    if min(listed) > max(OLDEST_DRIVER, known[0]):
        yield f"needs a driver of {min(listed)}, and one of {known[0]} has it"
    for version in listed - set(known):
        if version < known[-1] and name not in PINNED:
            yield f"is listed at {version}, and its versions are {known}"


def main():
    typedefs = pathlib.Path(sys.argv[2])
    known = versions_in_header(typedefs)
    listed = {key: each for key, each in listed_functions(sys.argv[1], typedefs.parent).items() if key[0] in known}
    if len(listed) < 200:
        sys.exit(f"only {len(listed)} functions were found in both lists")
    found = [f"cu{name} {fault}" for (name, symbol), each in listed.items()
             for fault in faults(name, symbol, each, known[name])]
    sys.exit("\n".join(found) or None)


if __name__ == "__main__":
    main()
