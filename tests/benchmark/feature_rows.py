"""Fixes, formats, baselines and notebooks, each on one file and on the whole package, with faults put in."""

import json
import re

from tensortrail.cli.arguments import OUTPUT_FORMATS
from tests.benchmark.bench import Row


def fix(bench):
    def afresh():
        bench.empty_cache()
        _with_faults(bench)

    for root, path, label in _inputs(bench):
        for option in ("--fix", "--diff"):
            yield Row(f"`{option}`, {label}, empty cache", str(bench.check(option, path, cwd=root, before=afresh)))


def formats(bench):
    for root, path, label in _inputs(bench):
        costs = {name: bench.check("--output-format", name, path, cwd=root) for name in OUTPUT_FORMATS}
        yield Row(f"output formats, {label}, cached", _cpu_times(costs))


def baselines(bench):
    file = bench.scratch / "baseline.json"
    for root, path, label in _inputs(bench):
        costs = {
            f"`{option}`": bench.check(option, file, path, cwd=root) for option in ("--write-baseline", "--baseline")
        }
        yield Row(f"baselines, {label}, cached", _cpu_times(costs))


def notebooks(bench):
    root = _with_faults(bench)
    for models in (bench.models[:1], bench.models[-50:]):
        for model in models:
            cells = ["%matplotlib inline", *re.split(r"\n\n\n(?=class |def )", (root / model).read_text("utf-8"))]
            content = [{"cell_type": "code", "source": c.splitlines(True), "outputs": ["x" * 10_000]} for c in cells]
            (root / model).with_suffix(".ipynb").write_text(json.dumps({"cells": content}, indent=1))
        cost = bench.check("--no-cache", *(model.with_suffix(".ipynb") for model in models), cwd=root)
        plain = bench.check("--no-cache", *models, cwd=root)
        yield Row(f"model files as notebooks: {len(models)}, no cache", str(cost), f"as files: {plain.cpu:.2f} s CPU")


def _inputs(bench):
    """Counting the findings fills the cache."""
    for path, name in ((bench.file, bench.file.name), (".", bench.name)):
        root = _with_faults(bench)
        count = len(json.loads(bench.output("--output-format", "json", path, cwd=root)))
        yield root, path, f"{name} with {count} findings"


def _with_faults(bench):
    root = bench.copy("faulty")
    for file in root.rglob("*.py"):
        views = re.sub(rb"(?<!torch)\.reshape\(|\.contiguous\(\)\.view\(", b".view(", file.read_bytes())
        file.write_bytes(views.replace(b".softmax(dim=-1)", b".softmax()"))
    return root


def _cpu_times(costs):
    return ", ".join(f"{name} {cost.cpu:.2f}" for name, cost in costs.items()) + " s CPU"
