"""What must hold for a branch to run. An atom is any hashable thing that is true or false in one run."""

from dataclasses import dataclass

Fact = tuple[object, object]  # an atom and its truth; or, for the atom `("value", x)`, the constant that x equals
Guard = frozenset[Fact]
ALWAYS: Guard = frozenset()

HAS_ACCELERATOR = "an accelerator is available"
# Only ever assumed true: the code has found that it was given arrays, lists or images, and not tensors.
HANDLES_OTHER_TYPES = "not tensors"
_MOST_CASES = 4


def availability(kind: str) -> str:
    """The atom for an accelerator's `is_available()`. Only CUDA's absence is taken to mean a run on the host alone."""
    return HAS_ACCELERATOR if kind == "cuda" else f"{kind} is available"


class AnyOf(frozenset[Guard]):
    """An atom that is true when one of its guards holds."""

    __slots__ = ()


@dataclass(frozen=True, slots=True)
class Test:
    """A truth value that the code does not settle, with what follows from either answer."""

    if_true: Guard
    if_false: Guard


Truth = bool | Test


def test_of(atom: object, holds: bool = True) -> Test:
    return Test(frozenset(((atom, holds),)), frozenset(((atom, not holds),)))


def equals_constant(value: object, constant: str) -> Test:
    """A value that equals one constant equals no other."""
    atom = "eq", value, constant
    return Test(frozenset(((atom, True), (("value", value), constant))), frozenset(((atom, False),)))


def negation(truth: Truth) -> Truth:
    return Test(truth.if_false, truth.if_true) if isinstance(truth, Test) else not truth


def by_cases(true_cases: list[Guard], false_cases: list[Guard]) -> Truth:
    if not true_cases or not false_cases:
        return bool(true_cases)
    if_true, if_false = true_cases[0].intersection(*true_cases), false_cases[0].intersection(*false_cases)
    if len(true_cases) == len(false_cases) == 1 and any((atom, not holds) in if_false for atom, holds in if_true):
        return Test(if_true, if_false)
    small = len(true_cases) <= _MOST_CASES and all(
        0 < len(case) <= _MOST_CASES and not any(type(atom) is AnyOf for atom, _ in case) for case in true_cases
    )
    atom = AnyOf(true_cases) if small else ("any of", frozenset(true_cases))
    return Test(if_true | {(atom, True)}, if_false | {(atom, False)})


def both(left: Test, right: Truth) -> Truth:
    if isinstance(right, bool):
        return right and left
    return by_cases([left.if_true | right.if_true], [left.if_false, right.if_false])
