"""Who writes to which memory, and when. It tells whether a copy could stand in for a shared tensor."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from tensortrail.values.memory import Copy, Foreign, copies_in, held, memory_of
from tensortrail.values.state import State
from tensortrail.values.tensors import Tensor
from tensortrail.values.unknown import Unknown
from tensortrail.values.value import Value

CALLED_OBJECT = "forward"  # the name under which an unknown object that is called gives its result


@dataclass(frozen=True, slots=True)
class Fate:
    is_only_read: bool | None  # None: so far as this run went, but it left some uses out
    exports: frozenset[str]  # names by which code that we could not trace here may get at it


class MemoryLog:
    def __init__(self, state: State) -> None:
        self._state = state
        self._lost: set[object] = set()
        self._global_names: dict[object, str] = {}
        self.begin_run()

    def begin_run(self) -> None:
        self.copies: list[Copy] = []
        self.activity = 0  # counts what happens to copies
        self.touched_names: set[str] = set()  # whatever unknown code gave under these names was written to, or kept
        self._takers: dict[object, set[str]] = {}  # by storage: the unknown calls that were given it
        self.outdated: set[object] = set()  # of tensors that changed their strides or their data under another name
        self.has_written_foreign = self.has_lost_foreign = False
        self._handed_out: set[object] = set()
        self._written: dict[object, int] = {}
        self._blind_writes: list[int] = []  # when any memory may have been written to

    def watch(self, base: Tensor) -> Copy:
        self.copies.append(Copy(base.storages, self._state.tick()))
        self.activity += 1
        return self.copies[-1]

    def use(self, value: Value) -> None:
        for copy in copies_in(value):
            copy.last_used = self._state.tick()
            self.activity += 1

    def write(self, value: Value) -> None:
        storages = _storages(value)
        self._written.update(dict.fromkeys(storages, self._state.tick()))
        self.touched_names.update(self._names(storages), *(self._takers.get(storage, ()) for storage in storages))
        if any(isinstance(storage, Foreign) or storage in self._lost for storage in storages):
            self.has_written_foreign = True
            self.write_anywhere()

    def outdate(self, value: Value) -> None:
        self.outdated.update(tensor.storages[0] for tensor in held(value) if isinstance(tensor, Tensor))

    def hand_out(self, tensor: Tensor) -> None:
        """Unknown code gets it, and could change its layout or its device in place."""
        self._handed_out.update(tensor.storages)

    def was_handed_out(self, tensor: Tensor) -> bool:
        return not self._handed_out.isdisjoint(tensor.storages)

    def write_anywhere(self) -> None:
        if self.copies:
            self._blind_writes.append(self._state.tick())

    def lose(self, value: Value) -> None:
        """It is put, or sent, where we do not see what is done with it."""
        storages = _storages(value)
        if not storages:
            return
        self._lost.update(storages)
        self.has_lost_foreign |= Foreign in map(type, storages)
        # Nearly every program hands a model's output to something unknown.
        self.touched_names.update(name for name in self._names(storages) if name != CALLED_OBJECT)
        for storage in storages:
            if isinstance(storage, Copy):
                storage.is_lost = True

    def note_taker(self, given: Value, names: Iterable[str]) -> None:
        """What an unknown call returns may share memory with what it was given."""
        for storage in _storages(given):
            self._takers.setdefault(storage, set()).update(names)

    def lose_unless_kept(self, given: Value, result: Value) -> None:
        """For an operation that passes values on, and may have blurred some."""
        kept = copies_in(result)
        for copy in copies_in(given):
            copy.is_lost |= copy not in kept

    def export(self, value: Value, name: str) -> None:
        self.use(value)
        for copy in copies_in(value):
            copy.exports.add(name)
            copy.is_lost |= name.startswith("__")  # its callers use an operator, and no name that we could look for

    def name_global(self, value: Value, path: Path, name: str) -> None:
        """Any function may get at it, at any time."""
        storages, name = _storages(value), f"{path}:{name}"
        self._lost.update(storages)
        self._global_names.update(dict.fromkeys(storages, name))
        for copy in copies_in(value):
            copy.exports.add(name)

    def fate(self, copy: Copy) -> Fate:
        is_written = any(self._written.get(storage, 0) > copy.made for storage in (copy, *copy.base))
        may_go_stale = any(copy.made < time < copy.last_used for time in self._blind_writes)
        is_shared = any(isinstance(storage, Foreign) or storage in self._lost for storage in copy.base)
        is_only_read = not (copy.is_lost or is_written or may_go_stale)
        return Fate(
            None if is_only_read and copy.has_unseen_uses else is_only_read,
            frozenset(copy.exports if is_shared else ()),
        )

    def _names(self, storages: Iterable[object]) -> Iterable[str]:
        for storage in storages:
            if isinstance(storage, Foreign):
                yield from storage.via
            if storage in self._global_names:
                yield self._global_names[storage]


def _storages(value: Value) -> list[object]:
    found: list[object] = []
    for inner in held(value):
        if isinstance(inner, Unknown) and not inner.is_number:
            found += inner.tensor.storages if inner.tensor else [memory_of(inner)]
        elif isinstance(inner, Tensor):
            found += inner.storages
    return found
