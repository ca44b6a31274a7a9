"""Reads label files, and checks a copy of a package in which each labelled site is made faulty."""

import ast
import shutil
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from tests.corpus import unpacked
from tests.measure.checking import check

LABELS = Path(__file__).parent / "labels"


class Label(NamedTuple):
    line: int
    column: int  # in bytes, from 0, as `ast` counts
    verdict: str
    mix: str = "-"  # PATH:LINE, where a host tensor first met a GPU tensor


class Replacement(NamedTuple):
    line: int
    start: int
    end: int
    text: bytes


def read_labels(file):
    """The package that a label file is about, and its labels by path."""
    header, *rows = Path(file).read_text(encoding="utf-8").splitlines()
    labels = defaultdict(list)
    for path, line, column, *rest in (row.split("\t") for row in rows):
        labels[path].append(Label(int(line), int(column), *rest))
    return header.removeprefix("# "), labels


def text_at(package, path, line):
    return (unpacked(package) / path).read_text(encoding="utf-8").split("\n")[line - 1].strip()


def check_mutated(package, labels, mutate, more_paths=()):
    """`mutate(tree, sites)` yields a file's replacements. No line moves."""
    with tempfile.TemporaryDirectory() as scratch:
        root = shutil.copytree(unpacked(package), Path(scratch, "mutated"))
        for path, in_file in labels.items():
            source = (root / path).read_bytes()
            replacements = mutate(ast.parse(source), {(label.line, label.column) for label in in_file})
            (root / path).write_bytes(_replaced(source, replacements))
        return check(root, *sorted({*labels, *more_paths}))


def _replaced(source, replacements):
    lines = source.splitlines(keepends=True)
    for line, start, end, text in sorted(replacements, reverse=True):
        lines[line - 1] = lines[line - 1][:start] + text + lines[line - 1][end:].removeprefix(b",")
    mutated = b"".join(lines)
    ast.parse(mutated)  # a broken file would pass for misses
    return mutated
