"""What a definition may do, judged by its words and by those of the definitions that it names.

This spares parsing and running the code that cannot lead to a finding.
"""

import re
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from tensortrail.project.imports import Footprint, Package, Project
from tensortrail.project.lookup import Lookup, Target, Variable
from tensortrail.syntax.definitions import Definition, with_members

# Traits, as bits.
VIEWS = 1
STRIDES = 2  # may make a strided tensor
HOST = 4  # may make a host tensor or an unmoved layer, or needs a host tensor
SOFTMAX = 8  # has one whose dim is not plainly the last
MOVES = 16

_VIEWS = re.compile(r"\.view(?:_as)?\b")
_STRIDES = re.compile(
    r"\b(?:permute|transpose|swapaxes|movedim|moveaxis|expand|expand_as|broadcast_t\w+|narrow|select|chunk|split|unbind"
    r"|unfold|einsum|[rR]earrange|repeat|meshgrid|channels_last\w*|batch_first)\b|\.t\(|\.m?T\b|:\s*,|,\s*:|\.\.\.\s*,"
)
_HOST = re.compile(
    r"\.(?:cpu|numpy)\(|(?:from_numpy|Tensor|DataLoader|pack_padded_sequence|(?:torch|pickle)\.loads?)\(|\bnp\.a(?:sa)?rray\("
)
_FACTORY = re.compile(
    r"(?:torch\.|\bth\.|(?<![.\w]))(?:zeros|ones|empty|full|randn?|randint|randperm|arange|linspace|logspace|eye|(?:as_)?tensor|\w+_window)\("
)
_REGISTERED = re.compile(r"(?:Parameter\(|Buffer\(|register_buffer\([^,]*,)\s*$")
_LAYERS_ASTRAY = re.compile(
    r"self\.\w+\s*=\s*[\[{][^=]*?\b[A-Z]\w*\(|self\.(\w+)\s*=\s*(?:\[\]|\{\})(?s:.*)self\.\1(?:\.append\(|\[.*\]\s*=)\s*(?!dict\()"
)
_BUILDS_LAYER = re.compile(r"\bnn\.[A-Z]\w*\(")
_SOFTMAX = re.compile(r"[sS]oftm(?:ax|in)\w*(?:\(((?:[^()]|\((?:[^()]|\([^()]*\))*\))*)\))?")
_LAST_DIM = re.compile(r"(?:dim\s*=\s*|^|,\s*)-1\s*(?:,|$)")
_MOVES = re.compile(r"\.(?:to|cuda)\(|\bdevice\s*=")
_BRACKET = re.compile(r"[()]")
_MENTION = re.compile(r"(?<![\w.])[^\W\d]\w*(?:\.\w+)*")


def _makes_host_tensor(code: str) -> bool:
    for factory in _FACTORY.finditer(code):
        depth, end = 1, len(code)
        for bracket in _BRACKET.finditer(code, factory.end(), factory.end() + 2000):
            depth += 1 if bracket[0] == "(" else -1
            if not depth:
                end = bracket.end()
                break
        arguments = code[factory.end() : end]
        is_placed = "device" in arguments or "**" in arguments or code.startswith((".to(", ".cuda(", ".type_as("), end)
        if not is_placed and not _REGISTERED.search(code, max(factory.start() - 80, 0), factory.start()):
            return True
    return False


def own_traits(definition: Definition) -> int:
    return _traits(definition.text, definition.code, definition.name)


@lru_cache(maxsize=8192)
def _traits(text: str, code: str, name: str) -> int:
    names_a_device = '"cpu"' in text or "'cpu'" in text or "cuda:" in text
    stray_layers = {"__init__": _LAYERS_ASTRAY, "forward": _BUILDS_LAYER}.get(name)
    leaves_layers = stray_layers and len(code) < 20_000 and stray_layers.search(code)
    is_doubtful = "oftm" in code and any(not _LAST_DIM.search(found[1] or "") for found in _SOFTMAX.finditer(code))
    return (
        VIEWS * bool(".view" in code and _VIEWS.search(code))
        | STRIDES * bool(_STRIDES.search(code))
        | HOST * bool(names_a_device or leaves_layers or _HOST.search(code) or _makes_host_tensor(code))
        | SOFTMAX * is_doubtful
        | MOVES * bool(_MOVES.search(code))
    )


@lru_cache(maxsize=8192)
def _mentions(code: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(_MENTION.findall(code)))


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
        module = self._project.module(part.path, Footprint())
        if module is None:
            return []
        names = _mentions(part.code)
        return (
            list(names) if module.star_imports else [name for name in names if module.may_bind(name.partition(".")[0])]
        )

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
