"""Decides, from the text alone, what need not be parsed."""

import builtins
import keyword
import re
from functools import lru_cache

from tensortrail.flow.machine import Machine
from tensortrail.project.imports import NEVER_READ
from tensortrail.project.modules import Module
from tensortrail.syntax import ir
from tensortrail.syntax.definitions import Definition
from tensortrail.values.objects import Arguments, FunctionValue
from tensortrail.values.unknown import Unknown

# What can fail, and what can make a tensor strided or put it somewhere.
_TENSOR_WORK = re.compile(
    r"\.(?:view|view_as|permute|transpose|swapaxes|movedim|moveaxis|t|expand|expand_as|narrow|select|chunk|unbind|unfold"
    r"|to|cuda|cpu|numpy|type_as)\(|\.m?T\b|oftm[ai]|\[[^\[\]\n]*(?::\s*,|,\s*:|\.\.\.\s*,)|_last\b"
    r"|\b(?:zeros|ones|empty|full|rand|randn|randint|randperm|arange|linspace|eye|\w*[tT]ensor|from_numpy|load|cat|stack"
    r"|einsum|rearrange|meshgrid|DataLoader)\("
)
_CALL = re.compile(r"(?<![\w.])(?<!def )([^\W\d]\w*)((?:\.\w+)*)(?:\[[^\[\]]*\])?\(")
_MAKES_SOMETHING_OF_OURS = re.compile(
    r"\b(?:torch|nn|F|np|self|cuda|device|partial|lambda)\b|\b[A-Z]\w*[a-z]\w*\(|_layer|cuda"
)
_NOT_CALLEES = frozenset((*dir(builtins), *keyword.kwlist))
_IMPORT = re.compile(r"^[ \t]*(?:from|import) +([\w.]+)", re.MULTILINE)


def may_hold_tensors(module: Module) -> bool:
    return module.mentions_torch or any(
        name.partition(".")[0] not in NEVER_READ for name in _IMPORT.findall(module.text)
    )


def can_cause_a_finding(module: Module, definition: Definition) -> bool:
    """It works on tensors itself, or it could hand what one call makes to another."""
    if _TENSOR_WORK.search(definition.code) or definition.name in ("forward", "backward"):
        return True
    if definition.name == "__init__":  # it is run anyway when a method needs an attribute
        return False
    calls = 0
    for root, path in _CALL.findall(definition.code):
        if root in _NOT_CALLEES:
            continue
        binding = module.binding(root)
        if isinstance(binding, ir.Import):
            calls += (
                root == "nn" or binding.module.startswith("torch") or binding.module.partition(".")[0] not in NEVER_READ
            )
        elif isinstance(binding, Definition):
            calls += _may_give_something(binding.code) or binding.kind == "class"
        else:
            calls += not path or (root == "self" and path.count(".") == 1)
    return calls > 1


@lru_cache(maxsize=4096)
def _may_give_something(code: str) -> bool:
    return bool(_TENSOR_WORK.search(code) or _MAKES_SOMETHING_OF_OURS.search(code))


def is_worth_following(m: Machine, function: FunctionValue, arguments: Arguments) -> bool:
    """Not if it is given only plain values and cannot make a tensor, a layer or a device."""
    for value in arguments.values():
        if isinstance(value, Unknown):
            if value.device or value.tensor or value.is_tensor or value.unclear_layout:
                return True
        elif not isinstance(value, (str, int, float, type(None))):
            return True
    m.skipped.add(function.definition)
    return _may_give_something(function.definition.code) or "cuda" in function.definition.text
