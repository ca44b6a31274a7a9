"""What a definition may do, with the definitions that it names.

This spares parsing and running the code that cannot lead to a finding.
"""

from dataclasses import dataclass
from pathlib import Path

from tensortrail.project.imports import Footprint, Package, Project
from tensortrail.project.lookup import Lookup, Target, Variable
from tensortrail.project.modules import Module
from tensortrail.project.traits import names_in, own_traits
from tensortrail.syntax.definitions import Definition, with_members

_NEVER_OURS = frozenset(("torch", "nn", "F", "np", "self", "Optional", "Tuple", "List", "Union"))


@dataclass(slots=True)
class _Known:
    traits: int
    targets: list[Definition]
    read: set[Path]
    absent: set[Path]


class Reach:
    def __init__(self, project: Project) -> None:
        self._project = project
        self.lookup = Lookup(project)
        self._known: dict[tuple[Definition, int], _Known] = {}
        self._named: dict[tuple[Path, str], _Known] = {}

    def forget(self, path: Path | None = None) -> None:
        """What rests on this file, or on any."""
        self.lookup.forget(path)
        self._known = {key: known for key, known in self._known.items() if path and path not in known.read}
        self._named = {key: known for key, known in self._named.items() if path and path not in known.read}

    def traits(self, definition: Definition, hops: int, footprint: Footprint) -> int:
        """Its own, its members', and those of what it names, up to `hops` definitions away."""
        known = self._within(definition, hops)
        footprint.glanced |= known.read
        footprint.absent |= known.absent
        return known.traits

    def named(self, path: Path, dotted: str, footprint: Footprint) -> list[Definition]:
        """The definitions that a name in this file stands for."""
        known = self._resolved(path, dotted)
        footprint.glanced |= known.read
        footprint.absent |= known.absent
        return known.targets

    def _within(self, definition: Definition, hops: int) -> _Known:
        known = self._known.get((definition, hops))
        if known is None:
            known = self._known[definition, hops] = _Known(0, [], {definition.path}, set())
            parts = list(with_members([definition]))
            if hops == 0:
                for part in parts:
                    known.traits |= own_traits(part)
                return known
            if hops == 1:
                sources = [self._resolved(definition.path, name) for part in parts for name in self._bound(part)]
            else:
                sources = [self._within(definition, 1)]
            known.targets = list(dict.fromkeys(target for source in sources for target in source.targets))
            sources += [self._within(target, hops - 1) for target in (definition, *known.targets)]
            for source in sources:
                known.traits |= source.traits
                known.read |= source.read
                known.absent |= source.absent
        return known

    def _bound(self, part: Definition) -> list[str]:
        module = self._project.read(part.path)
        if not isinstance(module, Module):
            return []
        has_stars = bool(module.star_imports)
        return [
            name
            for name in names_in(part)
            if (root := name.partition(".")[0]) and (has_stars or module.may_bind(root)) and root not in _NEVER_OURS
        ]

    def _resolved(self, path: Path, dotted: str) -> _Known:
        if (path, dotted) not in self._named:
            known = self._named[path, dotted] = _Known(0, [], {path}, set())
            target: Target = Package(path)
            for name in dotted.split("."):
                if isinstance(target, Package):
                    found = self.lookup.member(target, name)
                    target = found.target
                    known.read.update(found.footprint.modules)
                    known.absent |= found.footprint.absent
            if isinstance(target, (Definition, Variable)):
                known.targets = (
                    [target] if isinstance(target, Definition) else [d for d in target.statements if len(d.text) < 2000]
                )
        return self._named[path, dotted]
