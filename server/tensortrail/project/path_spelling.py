"""Respells an expression for a folder as a sum of strings, which jedi can follow through variables, loops and calls.

jedi knows nothing of pathlib, and would take `abspath` from our own working folder. So each operation on a path only
adds a mark to the string, and `folder_of` carries it out afterwards.
"""

import os
from collections.abc import Mapping
from pathlib import Path

from tensortrail.syntax import ir

UNKNOWN = "\0"
_JOIN = "\1"
_IS_OBJECT = "\2"  # of this and the next, the later one gives the type
_IS_TEXT = "\3"

_CONSTANTS = {"os.pardir": "..", "os.curdir": ".", "os.sep": "/"}
_CONSTANTS |= {name.replace("os.", "os.path."): text for name, text in _CONSTANTS.items()}
_JOINING = {
    **dict.fromkeys(("str", "os.fspath", "os.getcwd"), _IS_TEXT),
    **{f"os.path.{name}": _IS_TEXT for name in ("join", "abspath", "realpath", "normpath", "normcase")},
    **{f"pathlib.{name}": _IS_OBJECT for name in ("Path", "PurePath", "PosixPath", "Path.cwd")},
}
_JOINING_METHODS = {"joinpath": _IS_OBJECT, "resolve": _IS_OBJECT, "absolute": _IS_OBJECT}
_JOINING_METHODS |= {"as_posix": _IS_TEXT, "__str__": _IS_TEXT}
_UP = repr("..")
_MOST_PARENTS = 20


def folder_of(spelled: str) -> str | None:
    """It may be relative. None for a `Path` object, which Python passes over in `sys.path`."""
    if spelled.rfind(_IS_OBJECT) > spelled.rfind(_IS_TEXT):
        return None
    return os.path.normpath(os.path.join(*spelled.replace(_IS_OBJECT, "").replace(_IS_TEXT, "").split(_JOIN)))


def as_text(*parts: str) -> str:
    return _joined(_IS_TEXT, *parts)


class Speller:
    def __init__(self, file: Path, imported: Mapping[str, str]) -> None:
        self.used: set[str] = set()  # the variables and functions in what has been spelled
        self._file = repr(str(file))
        self._imported = imported

    def dotted(self, node: ir.Node) -> str:
        """As `os.path.join` for `osp.join`. Empty unless the node is a name, or attributes of one."""
        if isinstance(node, ir.Attribute) and (owner := self.dotted(node.owner)):
            return "sys" if (owner, node.name) == ("os", "sys") else f"{owner}.{node.name}"
        return self._imported.get(node.name, node.name) if isinstance(node, ir.Name) else ""

    def spell(self, node: ir.Node) -> str:
        if constant := _CONSTANTS.get(self.dotted(node)):
            return repr(constant)
        match node:
            case ir.Literal(value=str(text)):
                return repr(text)
            case ir.Name(name="__file__"):
                return self._file
            case ir.Name(name=name) if name.isidentifier() and name not in self._imported:
                self.used.add(name)
                return name
            case ir.Attribute(name="parent"):
                return _joined(_IS_OBJECT, self.spell(node.owner), _UP)
            case ir.Binary(operator="truediv"):
                return _joined(_IS_OBJECT, self.spell(node.left), self.spell(node.right))
            case ir.Binary(operator="add"):
                return f"({self.spell(node.left)} + {self.spell(node.right)})"
            case ir.Formatted(parts=[_, *_]):
                return as_text(" + ".join(map(self.spell, node.parts)))
            case ir.Conditional(body=first, orelse=second) | ir.Logical(left=first, right=second):
                return f"({self.spell(first)} if _unknown else {self.spell(second)})"
            case ir.Display():
                return f"[{', '.join(map(self.spell, node.items))}]"
            case ir.Subscript(index=ir.Literal(value=int(index))):
                return self._item(node.owner, index)
            case ir.Call():
                return self._call(node)
        return repr(UNKNOWN)

    def _item(self, owner: ir.Node, index: int) -> str:
        match owner:
            case ir.Attribute(name="parents") if 0 <= index < _MOST_PARENTS:
                return _joined(_IS_OBJECT, self.spell(owner.owner), repr("../" * (index + 1)))
            case ir.Call(arguments=[path]) if index == 0 and self.dotted(owner.callee) == "os.path.split":
                return as_text(self.spell(path), _UP)
        of_script = {("sys.argv", 0): self._file, ("sys.path", 0): as_text(self._file, _UP)}
        return of_script.get((self.dotted(owner), index), repr(UNKNOWN))

    def _call(self, node: ir.Call) -> str:
        callee, name = node.callee, self.dotted(node.callee)
        arguments = map(self.spell, node.arguments)  # lazily, so that an unknown call uses no variable
        if name in _JOINING:
            return _joined(_JOINING[name], *arguments)
        if name == "os.path.dirname":
            return as_text(*arguments, _UP)
        match callee, node.arguments:
            case _, [ir.Call(callee=inner)] if (name, self.dotted(inner)) == (
                "inspect.getfile",
                "inspect.currentframe",
            ):
                return self._file
            case ir.Attribute(name=method, owner=owner), _ if method in _JOINING_METHODS:
                return _joined(_JOINING_METHODS[method], self.spell(owner), *arguments)
            case ir.Attribute(name="with_name", owner=owner), _:
                return _joined(_IS_OBJECT, self.spell(owner), _UP, *arguments)
            case ir.Name(name=function), _ if function not in self._imported:
                keywords = (f"{keyword}={self.spell(value)}" for keyword, value in node.keywords if keyword)
                return f"{self.spell(callee)}({', '.join([*arguments, *keywords])})"
        return repr(UNKNOWN)


def _joined(kind: str, *parts: str) -> str:
    return "(" + f" + {_JOIN!r} + ".join(parts or ["''"]) + f" + {kind!r})"
