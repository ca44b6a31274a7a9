"""Real packages with `device=` taken out of factory calls. labels/README.md gives the method."""

import ast
from collections import defaultdict

from tests.corpus import unpacked
from tests.measure.figures import share_of_distinct
from tests.measure.mutation import Replacement, check_mutated, read_labels, text_at


def score(label_files, verbose):
    mixes = defaultdict(list)
    for file in label_files:
        package, labels = read_labels(file)
        mix_paths = {label.mix.split(":")[0] for in_file in labels.values() for label in in_file} - {"-"}
        found = check_mutated(package, labels, _to_host_factory, mix_paths)
        routes = [finding.route for finding in found if finding.rule == "mixed-devices"]
        for mix, factories in _factory_lines(package, labels).items():
            is_found = any(_leads_to_a_use(route, factories, mix) for route in routes)
            mixes[text_at(package, *mix)].append(is_found)
            if verbose and not is_found:
                print("missed", "{}:{}".format(*mix), "made at", "{}:{}".format(*min(factories)), sep="\t")
    print(f"devices: found {share_of_distinct(mixes)}")


def _leads_to_a_use(route, factories, mix):
    return bool(route & factories and (route - factories or mix in route))


def _factory_lines(package, labels):
    """For each place of a mix, all the lines of the factory calls whose tensors arrive there."""
    factories = defaultdict(set)
    for path, in_file in labels.items():
        nodes = ast.walk(ast.parse((unpacked(package) / path).read_bytes()))
        calls = {(k.lineno, k.col_offset): node for node in nodes if isinstance(node, ast.Call) for k in node.keywords}
        for label in in_file:
            call = calls[label.line, label.column]
            if label.verdict == "mixes":
                mix_path, mix_line = label.mix.split(":")
                factories[mix_path, int(mix_line)] |= {(path, line) for line in range(call.lineno, call.end_lineno + 1)}
    return factories


def _to_host_factory(tree, sites):
    for node in ast.walk(tree):
        if isinstance(node, ast.keyword) and (node.lineno, node.col_offset) in sites and node.end_lineno == node.lineno:
            yield Replacement(node.lineno, node.col_offset, node.end_col_offset, b"")
