"""Tells whether a statement edits `sys.path`, and how."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import Enum, auto

from tensortrail.project.path_spelling import UNKNOWN, Speller, as_text
from tensortrail.syntax import ir
from tensortrail.syntax.walking import nodes_in

END = 1 << 30  # an index past any list


class Action(Enum):
    INSERT = auto()
    REMOVE = auto()
    POP = auto()
    CHANGE_FOLDER = auto()  # relative entries then lead elsewhere


@dataclass(frozen=True, slots=True)
class Edit:
    action: Action
    index: int = 0
    folders: tuple[str | None, ...] = (None,)  # any or all of these; None where it cannot be worked out
    is_sure: bool = True
    spelling: str = repr(UNKNOWN)  # of the folder, for jedi
    question: int = 0  # which of the module's questions to jedi asks for it


_UNKNOWN_EDIT = Edit(Action.INSERT)


def edits_of(statement: ir.Node, speller: Speller) -> list[Edit]:
    def is_path(node: ir.Node) -> bool:
        return speller.dotted(node) == "sys.path"

    match statement:
        case ir.Evaluate(value=ir.Call() as call) | ir.Assign(value=ir.Call() as call) if edits := _call(call, speller):
            return edits
        case ir.Evaluate(value=ir.Comprehension() | ir.Conditional() | ir.Logical()):
            calls = (node for node in nodes_in([statement]) if isinstance(node, ir.Call))
            return [replace(edit, is_sure=False) for call in calls for edit in _call(call, speller)]
        case ir.AugmentedAssign(target=target) if is_path(target):
            return _insertions(END, statement.value, speller)
        case ir.Assign(targets=[target]) if is_path(target):
            return _replacement(statement.value, is_path, speller)
        case ir.Assign(targets=[ir.Subscript(owner=owner, index=index)]) if is_path(owner):
            match index:
                case ir.Slice(parts=(None | ir.Literal(value=0), ir.Literal(value=0), None)):
                    return _insertions(0, statement.value, speller)
                case ir.Slice(parts=(None, None, None)):
                    return _replacement(statement.value, is_path, speller)
                case ir.Literal(value=0):
                    return [Edit(Action.POP), Edit(Action.INSERT, spelling=speller.spell(statement.value))]
            return [_UNKNOWN_EDIT]
        case ir.Delete(target=ir.Subscript(owner=owner, index=index)) if is_path(owner):
            return [_pop(index)]
    return []


def _call(call: ir.Call, speller: Speller) -> list[Edit]:
    match speller.dotted(call.callee), call.arguments:
        case "sys.path.append", [folder]:
            return [Edit(Action.INSERT, END, spelling=speller.spell(folder))]
        case "site.addsitedir", [folder, *_]:
            return [Edit(Action.INSERT, END, spelling=as_text(speller.spell(folder)))]
        case "sys.path.insert", [ir.Literal(value=int(index)), folder]:
            return [Edit(Action.INSERT, END if index < 0 else index, spelling=speller.spell(folder))]
        case "sys.path.insert", [_, folder]:
            return [Edit(Action.INSERT, is_sure=False, spelling=speller.spell(folder))]
        case "sys.path.extend", [folders]:
            return _insertions(END, folders, speller)
        case "sys.path.remove", [folder]:
            return [Edit(Action.REMOVE, spelling=speller.spell(folder))]
        case "sys.path.pop", arguments:
            return [_pop(arguments[0]) if arguments else Edit(Action.POP, -1)]
        case "sys.path.insert" | "sys.path.clear" | "sys.path.reverse" | "sys.path.sort", _:
            return [_UNKNOWN_EDIT]
        case "os.chdir", _:
            return [Edit(Action.CHANGE_FOLDER)]
    return []


def _pop(index: ir.Node) -> Edit:
    match index:
        case ir.Literal(value=int(end)) if end in (0, -1):
            return Edit(Action.POP, end)
    return _UNKNOWN_EDIT


def _insertions(index: int, folders: ir.Node, speller: Speller) -> list[Edit]:
    if not isinstance(folders, ir.Display):
        return [Edit(Action.INSERT, index, spelling=f"{speller.spell(folders)}[_unknown]")]
    items = folders.items if index == END else folders.items[::-1]
    return [Edit(Action.INSERT, index, spelling=speller.spell(item)) for item in items]


def _replacement(value: ir.Node, is_path: Callable[[ir.Node], bool], speller: Speller) -> list[Edit]:
    match value:
        case ir.Binary(operator="add", left=left, right=right) if is_path(right):
            return _insertions(0, left, speller)
        case ir.Binary(operator="add", left=left, right=right) if is_path(left):
            return _insertions(END, right, speller)
        case ir.Display(items=[*items, ir.Starred(value=rest)]) if is_path(rest):
            return _insertions(0, ir.Display(value.id, True, items), speller)
        case ir.Display(items=[ir.Starred(value=rest), *items]) if is_path(rest):
            return _insertions(END, ir.Display(value.id, True, items), speller)
    return [_UNKNOWN_EDIT]
