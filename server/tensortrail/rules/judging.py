"""Puts a scene before each rule."""

from collections.abc import Iterator

from tensortrail.findings import Finding
from tensortrail.rules.catalogue import RULES
from tensortrail.rules.scene import Scene


def needs_events(rules: frozenset[str]) -> bool:
    return bool((rules & RULES.keys()) - {"not-analysed"})


def judge(scene: Scene, rules: frozenset[str]) -> Iterator[Finding]:
    for name in sorted(rules & RULES.keys()):
        yield from RULES[name].module.findings(scene)
