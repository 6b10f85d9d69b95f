# SPDX-License-Identifier: GPL-2.0-or-later
"""Holds the source to the table of folders in docs/hacking.md. The argument is a build folder."""
import graphlib
import re
import subprocess
import sys
from pathlib import Path
from typing import Iterator

TOP = Path(__file__).parents[2]
MOST_LIBRARY_FOLDERS = 10
MOST_LINES = 50000

# A folder whose I/O is "none" may call none of these.
INPUT_AND_OUTPUT = re.compile(
    r"_*(f?open(at|dir)?|read(link)?|write|access|l?stat|glob|socket|ioctl|poll|syslog|d?printf|"
    r"getenv|stdout|stderr|pthread_\w+|ibv_\w+|(rt)?nl_\w+|file_read|child_\w+)(64|_2|_chk)?")


def rows() -> dict[str, dict[str, str]]:
    """The rows of the table, by folder."""
    text = (TOP / "docs/hacking.md").read_text()
    lines = text[text.index("| Folder |"):].split("\n\n")[0].splitlines()
    heads, _, *body = [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines]
    return {row[0].strip("`"): dict(zip(heads, row)) for row in body}


def folder_of(file: Path) -> str:
    parts = file.relative_to(TOP).parts
    return "/".join(parts[:2]) if parts[0] == "lib" else parts[0]


def check_size(sources: list[Path]) -> Iterator[str]:
    folders = [f"lib/{path.name}" for path in (TOP / "lib").iterdir() if any(path.glob("*.c"))]
    lines = sum(file.read_text().count("\n") for file in sources)
    yield from (f"{folder} is not in the table" for folder in folders if folder not in rows())
    if len(folders) > MOST_LIBRARY_FOLDERS:
        yield f"lib/ has {len(folders)} folders, and may have {MOST_LIBRARY_FOLDERS}"
    if lines > MOST_LINES:
        yield f"the product has {lines} lines of C, and may have {MOST_LINES}"


def check_includes(sources: list[Path]) -> Iterator[str]:
    table = rows()
    for file in sources:
        own = folder_of(file)
        allowed = {own, "util", *re.findall(r"[a-z]+", table[own]["May include"])}
        for name in re.findall(r'^#include "(\w+/.+)"', file.read_text(), re.M):
            other = folder_of(TOP / name if (TOP / name).exists() else TOP / "lib" / name)
            if not allowed & {other, *other.split("/")}:
                yield f"{file.relative_to(TOP)} includes {name}, and {own} may not"


def symbols(file: Path, which: str) -> set[str]:
    listed = subprocess.check_output(["nm", "--extern-only", "--format=posix", which, file])
    return {line.split()[0] for line in listed.decode().splitlines()}


def check_objects(sources: list[Path], build: Path) -> Iterator[str]:
    """The plugin and the program are linked apart, and may use the same names."""
    table = rows()
    for plugin in (False, True):
        prefix = "spank_snccl_so-" * plugin
        objects = {str(file.relative_to(TOP)): build / file.relative_to(TOP).with_name(
            f"{prefix}{file.stem}.o") for file in sources
            if file.suffix == ".c" and (folder_of(file) == "plugin") == plugin}
        definer = {symbol: name for name, file in objects.items()
                   for symbol in symbols(file, "--defined-only")}
        needs = {name: symbols(file, "--undefined-only") for name, file in objects.items()}
        for name, needed in needs.items():
            if table[folder_of(TOP / name)]["I/O"] == "none":
                yield from (f"{name} calls {symbol}, and may do no I/O"
                            for symbol in filter(INPUT_AND_OUTPUT.fullmatch, sorted(needed)))
        yield from circles({name: {definer[symbol] for symbol in needed if symbol in definer}
                            for name, needed in needs.items()})


def circles(calls: dict[str, set[str]]) -> Iterator[str]:
    while True:
        try:
            graphlib.TopologicalSorter(calls).prepare()
            return
        except graphlib.CycleError as error:
            circle = error.args[1][::-1]
            yield "these files call one another in a circle: " + " -> ".join(circle)
            calls[circle[0]].remove(circle[1])


def main() -> int:
    folders = {"lib", *(folder for folder in rows() if "/" not in folder)}
    sources = sorted(file for folder in folders for file in (TOP / folder).rglob("*.[ch]"))
    problems = [*check_size(sources), *check_includes(sources),
                *check_objects(sources, Path(sys.argv[1]))]
    for problem in problems:
        print(f"structure: {problem}")
    return bool(problems)


if __name__ == "__main__":
    sys.exit(main())
