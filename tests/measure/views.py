"""Real packages with `.reshape` and `.contiguous().view` turned into `.view`. labels/README.md gives the method."""

import ast
from collections import defaultdict

from tests.measure.figures import share_of_distinct
from tests.measure.mutation import Replacement, check_mutated, read_labels, text_at


def score(label_files, verbose):
    faulty, sound = defaultdict(list), defaultdict(list)
    for file in label_files:
        for path, line, text, raises, is_reported in _outcomes(*read_labels(file)):
            (faulty if raises else sound)[text].append(is_reported)
            if verbose and is_reported != raises:
                print("missed" if raises else "false alarm", f"{path}:{line}", text, sep="\t")
    print(f"views: found {share_of_distinct(faulty)}, false alarms {share_of_distinct(sound)}")


def _outcomes(package, labels):
    found = check_mutated(package, labels, _to_bare_view)
    reported = {(finding.path, finding.line) for finding in found if finding.rule == "noncontiguous-view"}
    for path, in_file in labels.items():
        raising = {label.line for label in in_file if label.verdict in ("raises", "mixed")}
        for line in sorted({label.line for label in in_file}):
            yield path, line, text_at(package, path, line), line in raising, (path, line) in reported


def _to_bare_view(tree, sites):
    for call in ast.walk(tree):
        name = _method_name(call)
        if name not in ("view", "reshape"):
            continue
        method, receiver = call.func, call.func.value
        start = method.end_col_offset - len(name)
        if (method.end_lineno, start) in sites:
            yield Replacement(method.end_lineno, start, method.end_col_offset, b"view")
            if _method_name(receiver) == "contiguous" and not receiver.keywords:
                dot = receiver.func.end_col_offset - len(".contiguous")
                yield Replacement(receiver.end_lineno, dot, receiver.end_col_offset, b"")


def _method_name(node):
    return node.func.attr if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) else None
