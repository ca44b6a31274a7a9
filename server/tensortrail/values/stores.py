"""Whatever a run can change. Write through `State.write`, so that a branch can be undone."""

from tensortrail.values.value import Value


class Store(dict[object, Value]):
    """Variables, attributes or items. After a branch, each holds what either arm left there."""

    born = 0  # when it was made; a branch need not undo what is younger than itself


class Evidence(Store):
    """What the code has suggested. After a branch, whatever either arm suggested counts."""


class Proofs(Store):
    """What the code has shown. After a branch, only what every arm showed counts."""
