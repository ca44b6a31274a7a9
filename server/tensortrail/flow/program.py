"""What the runs of one unit share: the files they have read, and the values of what those define."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from tensortrail.flow.summaries import Summary, Transparency
from tensortrail.project.imports import Footprint, Project
from tensortrail.project.lookup import Found, Lookup
from tensortrail.project.modules import Module
from tensortrail.syntax.definitions import Definition
from tensortrail.syntax.parsing import Lowered, lowered
from tensortrail.values.memory import Copy
from tensortrail.values.stores import Store
from tensortrail.values.value import Value


@dataclass(slots=True, eq=False)
class Basis:
    """What a result rests on."""

    footprint: Footprint = field(default_factory=Footprint)
    lookups: set[Found] = field(default_factory=set)
    definitions: dict[Definition, Lowered] = field(default_factory=dict)  # those that were run
    consulted: set[Definition] = field(default_factory=set)  # those of which only the facts were read
    changed_globals: dict[tuple[Path, str], bool] = field(default_factory=dict)
    reused: set["Basis"] = field(default_factory=set)


class Summaries(Protocol):
    """Each answer comes from a run of its own, and is entered in the asker's basis."""

    def of(self, owner: Definition, asker: Basis) -> Summary | None:
        """That of a top-level function, or of a class's `forward`."""

    def of_method(self, owner: Definition, name: str, asker: Basis) -> Summary | None:
        """That of a method, perhaps an inherited one, on any instance of this class."""

    def of_decorator(self, decorator: Definition, is_factory: bool, asker: Basis) -> Transparency | None: ...


@dataclass(eq=False)
class Program:
    project: Project
    lookup: Lookup
    summaries: Summaries
    cancelled: Callable[[], bool]
    basis: Basis
    main: Path | None = None  # the file that runs as `__main__`
    defined: dict[Definition, Value] = field(default_factory=dict)  # the one value of each function and class
    closures: list[Value] = field(default_factory=list)  # inner functions and classes of the running start
    registered: set[Value] = field(default_factory=set)  # the objects that were put off, and move with a module
    holders: dict[tuple[int, str], list[Copy]] = field(default_factory=dict)  # by store and name of the variable
    _globals: dict[Path, Store] = field(default_factory=dict)

    def module(self, path: Path) -> Module | None:
        return self.project.module(path, self.basis.footprint)

    def code_of(self, definition: Definition) -> Lowered:
        code = self.basis.definitions[definition] = lowered(definition)
        return code

    def consult(self, definition: Definition) -> Lowered:
        self.basis.consulted.add(definition)
        return lowered(definition)

    def is_changed_by_functions(self, module: Module, name: str) -> bool:
        answer = self.basis.changed_globals[module.path, name] = module.is_changed_by_functions(name)
        return answer

    def globals_of(self, path: Path) -> Store:
        if path not in self._globals:
            self._globals[path] = Store()
        return self._globals[path]
